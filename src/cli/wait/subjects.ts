import type { Cluster, TypeMeta } from '../../cluster/index.js';
import { checkArgument, show } from '../../arguments/index.js';
import { hasCode } from '../../errors/index.js';
import { isObject } from '../../formats/index.js';
import { isName, isNamespace } from '../../resources/index.js';
import type { WaitGoal, WaitTarget } from '../../wait/index.js';
import { wrongCall } from '../exit.js';
import type { SelectionFlags } from '../flags.js';
import { readEntries, type ManifestEntry } from '../manifests.js';
import type { Session } from '../session.js';

/** The flags that say what to wait for. */
export interface SubjectFlags extends SelectionFlags {
  readonly for?: WaitGoal;
  readonly all?: boolean;
  readonly filename?: readonly string[];
  readonly recursive?: boolean;
}

/** What the user named, before the server has said what its kind is. Without a name, it is all that match. */
export interface Subject {
  readonly kind: string | TypeMeta;
  readonly name?: string | undefined;
  /** The namespace that a manifest states, and where that manifest is. */
  readonly namespace?: string | undefined;
  readonly source?: string;
}

/** Reads the arguments and the files. It asks nothing of the server, so a wrong call is found without one. */
export async function readSubjects(args: readonly string[], flags: SubjectFlags, session: Session): Promise<Subject[]> {
  const { filename = [], selector, fieldSelector, all, allNamespaces } = flags;
  if (args.length + filename.length === 0) throw wrongCall('Say what to wait for, such as deploy/web or -f FILE');
  const named = parseArguments(args);
  const selects = Boolean(selector ?? fieldSelector ?? all);
  if (filename.length > 0 || named.some(({ name }) => name !== undefined)) {
    if (selects || allNamespaces)
      throw wrongCall('-l, --field-selector, --all and -A go with a kind, not with names or -f');
  }
  if (!selects && named.some(({ name }) => name === undefined)) {
    throw wrongCall(`Say which ${args.join()} to wait for: give a name, a selector (-l), or --all`);
  }
  const entries = await readEntries(filename, session, flags);
  return [...named, ...(flags.for === 'delete' ? withoutInstances(entries) : entries).map(fromManifest)];
}

/** Asks the server for each subject's resource. */
export async function toTargets(
  cluster: Cluster,
  subjects: readonly Subject[],
  flags: SubjectFlags,
  signal: AbortSignal,
): Promise<WaitTarget[]> {
  const targets: WaitTarget[] = [];
  for (const { kind, name, namespace: stated, source } of subjects) {
    try {
      const resource = await cluster.resolve(kind, { signal });
      const isEverywhere = flags.allNamespaces === true || !resource.namespaced;
      const namespace = isEverywhere ? undefined : (stated ?? flags.namespace ?? cluster.namespace);
      if (namespace !== undefined) checkArgument('The namespace', namespace, isNamespace);
      if (namespace !== undefined && flags.namespace !== undefined && namespace !== flags.namespace) {
        throw wrongCall(`Its namespace is ${namespace}, but -n says ${flags.namespace}`);
      }
      if (name !== undefined) checkArgument('The name', name, isName);
      const which =
        name === undefined ? { labelSelector: flags.selector, fieldSelector: flags.fieldSelector } : { name };
      targets.push({ resource, namespace, ...which });
    } catch (error) {
      const isInFile = source !== undefined && hasCode(error, 'INVALID_ARGUMENT', 'UNKNOWN_RESOURCE');
      throw isInFile ? wrongCall(`${source}: ${error.message}`) : error;
    }
  }
  return targets;
}

function parseArguments(args: readonly string[]): Subject[] {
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

/** The uid in a saved object is left out: the file may have been applied to another cluster since. */
function fromManifest({ object: { apiVersion, kind, metadata }, source }: ManifestEntry): Subject {
  if (metadata.name === undefined) {
    throw wrongCall(`${source}: it has only a generateName. Wait for what \`kubectl create -o json\` prints`);
  }
  return { kind: { apiVersion, kind }, name: metadata.name, namespace: metadata.namespace, source };
}

/** Leaves out the objects whose CRD is there too. It goes only after them, and then nobody can ask for them. */
function withoutInstances(entries: readonly ManifestEntry[]): ManifestEntry[] {
  const defined = entries.flatMap(({ object: { kind, spec } }) =>
    kind === 'CustomResourceDefinition' && isObject(spec) && isObject(spec.names)
      ? [[spec.group, spec.names.kind]]
      : [],
  );
  return entries.filter(
    ({ object }) => !defined.some(([group, kind]) => kind === object.kind && group === object.apiVersion.split('/')[0]),
  );
}
