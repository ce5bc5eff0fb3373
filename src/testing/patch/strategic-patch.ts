// A strategic merge patch is a merge patch that merges some lists by a key, and takes `$directives`. A real server has
// the keys from its Go types. Here they are known by the name of the list, and any other list is replaced.
import { isObject, type JsonObject } from '../../base/formats/index.js';
import { Failure } from '../api/status.js';
import { LIST_KEYS } from './fields.js';
import { mergePatch } from './merge-patch.js';

/** Tells an item from the others in its list. */
type Identify = (item: unknown) => unknown;

/** Applies a strategic merge patch, and leaves `target` as it is. `path` says where both are in the object. */
export function strategicMergePatch(target: unknown, patch: unknown, path = ''): unknown {
  if (!isObject(patch)) return mergePatch(undefined, patch);
  const { $patch: directive, $retainKeys: retained, ...fields } = patch;
  if (directive === 'delete') return {};
  if (directive !== undefined && directive !== 'replace') throw refusal(`unknown patch type at ${path}`);
  const old = Object.entries(isObject(target) && !directive ? target : {});
  const merged = new Map(old.filter(([name]) => !Array.isArray(retained) || retained.includes(name)));

  const nameIn = (key: string): string => key.replace(/^\$(setElementOrder|deleteFromPrimitiveList)\//, '');
  for (const name of new Set(Object.keys(fields).map(nameIn))) {
    const [live, value, inner] = [merged.get(name), fields[name], `${path}.${name}`];
    const identify = identifierFor(name, inner);
    if (value === null) merged.delete(name);
    else if (identify && Array.isArray(live) && Array.isArray(value ?? [])) {
      merged.set(
        name,
        mergeList(live, (prefix) => fields[prefix + name] as unknown[] | undefined, identify, inner),
      );
    } else if (value !== undefined) merged.set(name, strategicMergePatch(live, value, inner));
  }
  return Object.fromEntries(merged);
}

function identifierFor(name: string, path: string): Identify | undefined {
  if (path.endsWith('.metadata.finalizers')) return (item) => item;
  const portKey = path === '.spec.ports' ? 'port' : /ontainers\.ports$/.test(path) && 'containerPort';
  const key = portKey || LIST_KEYS.get(name) || (name === 'ownerReferences' && 'uid');
  if (!key) return undefined;
  return (item) => {
    if (isObject(item) && item[key] !== undefined) return item[key];
    throw refusal(`an item of ${path} does not contain declared merge key: ${key}`);
  };
}

/** `listIn` gives the patch's list, or with a prefix one of its directives. */
function mergeList(
  live: unknown[],
  listIn: (prefix: string) => unknown[] | undefined,
  identify: Identify,
  path: string,
): unknown[] {
  const items = listIn('') ?? [];
  const marked = (directive: string | undefined): unknown[] =>
    items.filter((item) => (item as Partial<JsonObject> | null)?.$patch === directive);
  const patches = marked(undefined);
  if (marked('replace').length > 0) return patches;

  const deleted = [...marked('delete'), ...(listIn('$deleteFromPrimitiveList/') ?? [])].map(identify);
  const kept = live.filter((item) => !deleted.includes(identify(item)));
  const merged = new Map(kept.map((item) => [identify(item), item]));
  for (const item of patches) merged.set(identify(item), strategicMergePatch(merged.get(identify(item)), item, path));
  const stated = (listIn('$setElementOrder/') ?? patches).map(identify).filter((id) => merged.has(id));
  return inOrder(kept.map(identify), [...new Set(stated)], [...merged.keys()]).map((id) => merged.get(id));
}

/** The stated items keep their order. Each of the others stays ahead of those that it was ahead of, but not of a new one. */
function inOrder(live: unknown[], stated: unknown[], all: unknown[]): unknown[] {
  const others = all.filter((id) => !stated.includes(id));
  const ordered = stated.flatMap((id) => {
    const ahead = others.filter((other) => live.indexOf(other) < live.indexOf(id));
    return [...others.splice(0, ahead.length), id];
  });
  return [...ordered, ...others];
}

/** A real server passes these on as errors of its own. */
const refusal = (problem: string): Failure => new Failure(500, problem);
