import { KubeError } from '../../../base/errors/index.js';
import { show } from '../../../base/arguments/index.js';
import { Fields, type Origin } from './fields.js';
import { parseYaml } from './yaml.js';

/** One kubeconfig, or several merged. An entry is checked only when it is used. */
export interface Kubeconfig {
  readonly currentContext: string | undefined;
  readonly clusters: ReadonlyMap<string, Fields>;
  readonly users: ReadonlyMap<string, Fields>;
  readonly contexts: ReadonlyMap<string, Fields>;
}

/** Parses a kubeconfig's YAML or JSON. */
export async function parseKubeconfig(text: string, origin: Origin): Promise<Kubeconfig> {
  const invalid = (problem: string): KubeError =>
    new KubeError('INVALID_CONFIG', `Invalid ${origin.name}: it is not valid YAML: ${problem}`);
  const root = new Fields(await parseYaml(text, invalid), origin);
  for (const [key, expected] of Object.entries({ kind: 'Config', apiVersion: 'v1' })) {
    if ((root.text(key) ?? expected) !== expected) {
      throw root.invalid(key, `must be ${expected}. Is this another file?`);
    }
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
