// Finds the Kubernetes objects in the documents of a file, and remembers where each one stood.
import { show } from '../base/arguments/index.js';
import { KubeError } from '../base/errors/index.js';
import { isObject, type JsonObject } from '../base/formats/index.js';
import type { ManifestObject } from '../declared/index.js';

/** Kept beside the objects, so that they stay plain data. By `metadata`, so that `{ ...object, spec }` has it too. */
const sources = new WeakMap<object, string>();

/**
 * Where `readManifests` found an object: `app.yaml:12`, or `all.json:1, item 3` in a List. A copy has the same source
 * as long as it shares the original's `metadata`.
 */
export function sourceOf(object: { readonly metadata: object }): string | undefined {
  return sources.get(object.metadata);
}

/** The error for input that cannot be right. */
export function invalidAt(source: string, problem: string): KubeError {
  return new KubeError('INVALID_ARGUMENT', `${source}: ${problem}`);
}

/** The objects in a document: none in an empty one, and a List's items. */
export function objectsIn(value: unknown, source: string): ManifestObject[] {
  if (value === null) return [];
  if (!isObject(value)) throw invalidAt(source, 'this is not an object with apiVersion, kind and metadata');
  if (Object.keys(value).length === 0 || isHelmBanner(value)) return [];

  const apiVersion = requireText(value, 'apiVersion', source);
  const kind = requireText(value, 'kind', source);
  if (kind.endsWith('List') && (Array.isArray(value.items) || value.items === null)) {
    // The items of a PodList, as the server sends it, do not repeat their type.
    const type = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
    return ((value.items ?? []) as unknown[]).flatMap((item, index) =>
      objectsIn(isObject(item) ? { ...type, ...item } : item, `${source}, item ${index + 1}`),
    );
  }

  const { metadata } = value;
  if (!isObject(metadata)) {
    const problem = Array.isArray(value.items) ? `kind must be List, but is ${show(kind)}` : 'metadata is missing';
    throw invalidAt(source, problem);
  }
  // A template leaves `namespace:` empty where no value was set, and Kubernetes takes that for absent.
  const stated = Object.fromEntries(Object.entries(metadata).filter(([, field]) => field !== null && field !== ''));
  requireText(stated, 'generateName' in stated && !('name' in stated) ? 'generateName' : 'name', source, 'metadata.');
  if ('namespace' in stated) requireText(stated, 'namespace', source, 'metadata.');
  sources.set(stated, source);
  return [{ ...value, apiVersion, kind, metadata: stated }];
}

/** `helm template` prints these two lines before a chart from an OCI registry. */
function isHelmBanner(value: JsonObject): boolean {
  return Object.keys(value).join() === 'Pulled,Digest';
}

function requireText(parent: JsonObject, field: string, source: string, path = ''): string {
  const value = parent[field] ?? '';
  if (value === '') throw invalidAt(source, `${path}${field} is missing`);
  if (typeof value !== 'string') throw invalidAt(source, `${path}${field} must be text. Put it in quotes`);
  return value;
}
