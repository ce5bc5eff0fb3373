// What the user asked to wait for, from the arguments and the files. Nothing here needs a server.
import { show } from '../../base/arguments/index.js';
import { isObject } from '../../base/formats/index.js';
import { whyNotKept } from '../../manifests/helm.js';
import { splitApiVersion } from '../../objects/resources/index.js';
import type { WaitGoal } from '../../wait/index.js';
import { wrongCall } from '../exit.js';
import type { SelectionFlags } from '../flags.js';
import { readEntries, type ManifestEntry } from '../manifests.js';
import type { Session } from '../session.js';

/** The flags that say what to wait for. */
export interface SubjectFlags extends SelectionFlags {
  readonly for?: readonly WaitGoal[];
  readonly all?: boolean;
  readonly filename?: readonly string[];
  readonly recursive?: boolean;
}

/** A kind or category as the user wrote it. Without a name, it stands for all the objects that match. */
export interface Argument {
  readonly kind: string;
  readonly name?: string | undefined;
}

/** What the user named, before the server has said what the kinds are. */
export interface Subjects {
  readonly named: readonly Argument[];
  readonly entries: readonly ManifestEntry[];
}

/** Reads the arguments and the files. */
export async function readSubjects(args: readonly string[], flags: SubjectFlags, session: Session): Promise<Subjects> {
  const { filename = [], selector, fieldSelector, all, allNamespaces } = flags;
  if (args.length + filename.length === 0) throw wrongCall('Say what to wait for, such as deploy/web or -f FILE');
  const named = parseArguments(args);
  const selects = Boolean(selector ?? fieldSelector ?? all);
  if (named.some(({ name }) => name !== undefined) && (selects || allNamespaces)) {
    throw wrongCall('-l, --field-selector, --all and -A go with a kind, not with names');
  }
  if (filename.length > 0 && (fieldSelector ?? allNamespaces)) {
    throw wrongCall('--field-selector and -A go with a kind, not with -f');
  }
  if (!selects && named.some(({ name }) => name === undefined)) {
    throw wrongCall(`Say which ${args.join()} to wait for: give a name, a selector (-l), or --all`);
  }

  const inFiles = await readEntries(filename, session, flags);
  const entries = flags.for?.includes('delete') ? withoutInstances(inFiles) : withoutPassingHooks(inFiles, session);
  const nameless = entries.find(({ object }) => object.metadata.name === undefined);
  if (nameless) {
    throw wrongCall(`${nameless.source}: it has only a generateName. Wait for what \`kubectl create -o json\` prints`);
  }
  return { named, entries };
}

function parseArguments(args: readonly string[]): Argument[] {
  const [first, ...names] = args;
  if (first === undefined) return [];
  if (!args.some((arg) => arg.includes('/'))) {
    return first.split(',').flatMap((kind) => (names.length > 0 ? names.map((name) => ({ kind, name })) : { kind }));
  }
  return args.map((arg) => {
    const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(arg) ?? [];
    if (kind && !kind.startsWith('.')) return { kind, name };
    throw wrongCall(`${show(arg)} is not KIND/NAME. Write every object that way, and a file after -f`);
  });
}

/** Leaves out the objects whose CRD is there too. It goes only after them, and then nobody can ask for them. */
function withoutInstances(entries: readonly ManifestEntry[]): ManifestEntry[] {
  const defined = entries.flatMap(({ object: { kind, spec } }) =>
    kind === 'CustomResourceDefinition' && isObject(spec) && isObject(spec.names)
      ? [[spec.group, spec.names.kind]]
      : [],
  );
  return entries.filter(
    ({ object }) =>
      !defined.some(([group, kind]) => kind === object.kind && group === splitApiVersion(object.apiVersion).group),
  );
}

/** `helm template` also prints the hooks that are not in the cluster after an install. */
function withoutPassingHooks(entries: readonly ManifestEntry[], { err }: Session): readonly ManifestEntry[] {
  const kept = entries.filter((entry) => whyNotKept(entry.object) === undefined);
  // Whoever gives nothing but hooks means them, and a wait for nothing would pass unchecked.
  if (kept.length === 0) return entries;
  for (const entry of entries) {
    const { kind, metadata } = entry.object;
    const why = whyNotKept(entry.object);
    if (why) err.note(`${entry.source}: ${kind} ${metadata.name ?? metadata.generateName ?? ''} is skipped: ${why}`);
  }
  return kept;
}
