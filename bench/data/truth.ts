import { createHash } from 'node:crypto';
import type { KubeObject } from 'kube-informers';
import type { Pod } from './pods.js';

/** Comparing every field of every object would take longer than the benchmark itself. */
const COMPARED_WHOLE = 1000;

/** What the server holds: each object's name, uid and version, and every field of a thousand of them. */
export class Truth {
  /** The objects whose uid sorts below this are compared whole. */
  readonly wholeBelow: string;
  readonly #prints = new Map<string, string>();

  constructor(objects: readonly (KubeObject | Pod)[]) {
    const bound = Math.ceil((0x10000 * COMPARED_WHOLE) / objects.length);
    this.wholeBelow = bound < 0x10000 ? bound.toString(16).padStart(4, '0') : 'g';
    for (const given of objects) {
      const object: KubeObject = 'json' in given ? JSON.parse(given.json.toString()) : given;
      this.#prints.set(keyOf(object), this.#print(object));
    }
  }

  /** Throws unless `objects` are the server's. */
  check(contender: string, objects: readonly KubeObject[]): void {
    const missing = new Map(this.#prints);
    for (const object of objects) {
      const key = keyOf(object);
      if (missing.get(key) !== this.#print(object)) throw new Error(`${contender} ended with a wrong ${key}`);
      missing.delete(key);
    }
    for (const key of missing.keys()) throw new Error(`${contender} ended without ${key}, of ${missing.size} missing`);
  }

  #print(object: KubeObject): string {
    const { uid = '', resourceVersion } = object.metadata;
    if (uid >= this.wholeBelow) return `${uid} ${resourceVersion}`;
    const text = JSON.stringify({ ...object, kind: undefined, apiVersion: undefined }, canonical);
    return createHash('sha1').update(text).digest('base64');
  }
}

const keyOf = ({ metadata }: KubeObject) => `${metadata.namespace}/${metadata.name}`;

/** Clients differ, harmlessly, in the order of keys, in keeping nulls, and in how they print a time. */
function canonical(_key: string, value: unknown): unknown {
  if (typeof value === 'string') return value.replace(/\.000Z$/, 'Z');
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value ?? undefined;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
