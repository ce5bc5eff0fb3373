import type { ScalarTag } from 'yaml';
import { show } from '../../errors/index.js';
import { Fields, type Origin } from './fields.js';
import { showPath } from './read-file.js';

/** One kubeconfig, or several merged. An entry is checked only when it is used. */
export interface Kubeconfig {
  readonly currentContext: string | undefined;
  readonly clusters: ReadonlyMap<string, Fields>;
  readonly users: ReadonlyMap<string, Fields>;
  readonly contexts: ReadonlyMap<string, Fields>;
}

/** Parses the YAML or JSON in `file`. */
export async function parseKubeconfig(text: string, file: string): Promise<Kubeconfig> {
  const origin = { name: `kubeconfig ${showPath(file)}`, file };
  const root = new Fields(await parseYaml(text, origin), origin);
  for (const [key, expected] of Object.entries({ kind: 'Config', apiVersion: 'v1' })) {
    if ((root.text(key) ?? expected) !== expected)
      throw root.invalid(key, `must be ${expected}. Is this another file?`);
  }
  return {
    currentContext: root.text('current-context'),
    clusters: byName(root, 'cluster'),
    users: byName(root, 'user'),
    contexts: byName(root, 'context'),
  };
}

/** The first file to set the current context, or to define a name, wins. Entries are never blended. */
export function mergeKubeconfigs(configs: readonly Kubeconfig[]): Kubeconfig {
  const merged = (list: 'clusters' | 'users' | 'contexts'): Map<string, Fields> =>
    new Map(configs.toReversed().flatMap((config) => [...config[list]]));
  return {
    currentContext: configs.find((config) => config.currentContext)?.currentContext,
    clusters: merged('clusters'),
    users: merged('users'),
    contexts: merged('contexts'),
  };
}

function byName(root: Fields, kind: string): Map<string, Fields> {
  const entries = new Map<string, Fields>();
  for (const entry of root.maps(`${kind}s`)) {
    const name = entry.text('name') ?? '';
    if (entries.has(name)) throw root.invalid(`${kind}s`, `has two entries named ${show(name)}. Rename or remove one`);
    entries.set(name, entry.map(kind));
  }
  return entries;
}

/** Go's parser keeps these from YAML 1.1, but not that version's dates and base-60 numbers. */
const YES_AND_NO: ScalarTag = {
  tag: 'tag:yaml.org,2002:bool',
  default: true,
  test: /^(?:[Yy]|[Yy]es|YES|[Oo]n|ON|[Nn]|[Nn]o|NO|[Oo]ff|OFF)$/,
  resolve: (word) => /^(?:y|on)/i.test(word),
};

/** The parser's own messages quote the source, so only the kind and place of an error are passed on. */
async function parseYaml(text: string, origin: Origin): Promise<unknown> {
  const { parseDocument } = await import('yaml');
  const invalid = (problem: string): Error => new Fields({}, origin).invalid('', `is not valid YAML: ${problem}`);
  // As for kubectl, the last of two equal keys counts, and only the first document.
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), {
    schema: 'core',
    customTags: [YES_AND_NO],
    merge: true,
    uniqueKeys: false,
    logLevel: 'silent',
  });
  const [error] = document.errors;
  if (error) {
    const place = error.linePos ? ` at line ${error.linePos[0].line}, column ${error.linePos[0].col}` : '';
    throw invalid(error.code.toLowerCase().replaceAll('_', ' ') + place);
  }
  try {
    return document.toJS({ maxAliasCount: 10_000 });
  } catch {
    throw invalid('an alias (*name) has no anchor before it, merges what is not a map, or expands too far');
  }
}
