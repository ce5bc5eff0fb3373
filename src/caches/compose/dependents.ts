// The reverse index of one cache: from a change to the reads that could see it.
//
// Every read is filed under an indexer and a value, just as objects are in a store. A `get` is filed under its key, a
// `byIndex` under its value, and a `list` under a label that it requires, or else under its namespace. A change asks
// each indexer that is in use for the values of the old and the new object, and finds the reads that are filed there.
import type { CacheDelta, Region } from '../cache/index.js';
import { keyOf } from '../../objects/resources/index.js';
import type { LabelSelector } from '../../objects/selectors/index.js';
import type { Entry, Indexer, PureIndexer } from '../store/index.js';

/** Where a read is filed. */
export interface Filing {
  readonly indexer: Indexer<unknown>;
  readonly values: readonly string[];
  /** It narrows the objects that are found under the values. */
  readonly selector?: LabelSelector | undefined;
}

/** One thing that was read. */
export interface Dependency extends Filing, Region {
  /** Whom to tell that it has changed. */
  readonly reader: { invalidate(delta: CacheDelta<unknown>): void };
}

/** Finds an object by its `namespace/name`. */
export const BY_KEY: PureIndexer = { valuesOf: ({ identity }) => [keyOf(identity)] };
/** Finds an object by its name, in any namespace. */
export const BY_NAME: PureIndexer = { valuesOf: ({ identity }) => [identity.name] };
/** Finds an object by its namespace. */
export const BY_NAMESPACE: PureIndexer = { valuesOf: ({ identity }) => [identity.namespace ?? ''] };
/** The values for an indexer that finds every object. */
export const EVERYTHING = [''];
/** Finds every object. */
export const BY_NOTHING: PureIndexer = { valuesOf: () => EVERYTHING };
/** Finds every object, but only as it comes or goes. */
export const BY_COUNT: PureIndexer = { valuesOf: () => EVERYTHING };

/** The reads of one cache. */
export class Dependents {
  readonly #filed = new Map<Indexer<unknown>, Map<string, Set<Dependency>>>();
  size = 0;

  add(dependency: Dependency): void {
    this.size++;
    const byValue = this.#filed.get(dependency.indexer) ?? new Map<string, Set<Dependency>>();
    this.#filed.set(dependency.indexer, byValue);
    for (const value of dependency.values) byValue.set(value, (byValue.get(value) ?? new Set()).add(dependency));
  }

  remove(dependency: Dependency): void {
    this.size--;
    const byValue = this.#filed.get(dependency.indexer);
    for (const value of dependency.values) {
      const dependencies = byValue?.get(value);
      if (dependencies?.delete(dependency) && dependencies.size === 0) byValue?.delete(value);
    }
    if (byValue?.size === 0) this.#filed.delete(dependency.indexer);
  }

  /** How many reads are filed under these values. */
  count({ indexer, values }: Filing): number {
    return values.reduce((sum, value) => sum + (this.#filed.get(indexer)?.get(value)?.size ?? 0), 0);
  }

  /** Tells each reader that could see this change. */
  readonly invalidate = (delta: CacheDelta<unknown>): void => {
    if (delta.previous) this.#invalidate(delta, delta.previous);
    if (delta.next) this.#invalidate(delta, delta.next);
  };

  #invalidate(delta: CacheDelta<unknown>, entry: Entry<unknown>): void {
    const { previous, next } = delta;
    for (const [indexer, byValue] of this.#filed) {
      if (indexer === BY_COUNT && previous && next && !previous.failure === !next.failure) continue;
      for (const value of valuesOf(indexer, entry) ?? byValue.keys()) {
        for (const { reader, cluster = delta.cluster, selector } of byValue.get(value) ?? []) {
          if (cluster === delta.cluster && (selector?.matches(entry.identity.labels) ?? true)) reader.invalidate(delta);
        }
      }
    }
  }
}

/** Undefined if the values are not known, so that the entry may be under any. */
function valuesOf(indexer: Indexer<unknown>, entry: Entry<unknown>): readonly string[] | undefined {
  if (!indexer.onThrow) return indexer.valuesOf(entry);
  try {
    return entry.failure ? undefined : indexer.valuesOf(entry);
  } catch {
    // The store has reported that.
    return undefined;
  }
}
