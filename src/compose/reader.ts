import { toCacheKey, toSelection } from '../cache/index.js';
import type {
  CacheHandle,
  CacheLookupOptions,
  CacheReader,
  CacheSelectOptions,
  ReadableCache,
  Region,
} from '../cache/index.js';
import { keyOf } from '../resources/index.js';
import { BY_COUNT, BY_KEY, BY_NAME, EVERYTHING } from './dependents.js';
import type { Input, Lookup } from './input.js';

/**
 * Reads a cache, and records what was read: each `get` (of an absent key too), `list`, `byIndex` and `size`.
 * The function that was given it runs again when one of those answers may have changed.
 */
export interface Read {
  <T>(computed: ReadableCache<T> & { readonly value: T | undefined }): { readonly value: T | undefined };
  <T, IndexName extends string>(cache: ReadableCache<T, IndexName>): CacheReader<T, IndexName>;
}

/** What keeps the reads of one run. */
export interface Recorder {
  /** Records one read of a region, and gives its answer. Throws `NOT_SYNCED` if that cannot be read yet. */
  record<Answer>(handle: CacheHandle<unknown>, region: Region, look: (input: Input) => Lookup<Answer>): Answer;
}

/** One cache, as one run reads it. */
export class Reader<T> implements CacheReader<T> {
  readonly #record: Recorder;
  readonly #handle: CacheHandle<T>;
  readonly #cluster: string | undefined;

  constructor(record: Recorder, handle: CacheHandle<T>, cluster: string | undefined) {
    this.#record = record;
    this.#handle = handle;
    this.#cluster = cluster;
  }

  get size(): number {
    const handle = this.#handle;
    return this.#record.record(handle, {}, () => ({ answer: handle.size, indexer: BY_COUNT, values: EVERYTHING }));
  }

  /** The result of a `compute`, which is its only object. */
  get value(): T | undefined {
    return this.get('');
  }

  get(name: string, options: CacheLookupOptions = {}): T | undefined {
    const { cache } = this.#handle;
    const key = toCacheKey(cache.description.keySpace, name, options, this.#cluster);
    // The default namespace is that of a cluster, which may join the set later, or be replaced.
    const mayMove = key.cluster !== undefined && options.namespace === undefined;
    return this.#record.record(this.#handle, key, () => ({
      answer: cache.entry(key)?.object,
      indexer: mayMove ? BY_NAME : BY_KEY,
      values: [mayMove ? name : keyOf(key)],
      cluster: key.cluster,
    }));
  }

  list(options: CacheSelectOptions = {}): T[] {
    const selection = toSelection(this.#handle.cache.description.keySpace, options);
    return this.#record.record(this.#handle, selection, (input) => input.select(selection)) as T[];
  }

  byIndex(name: string, value: string): T[] {
    const handle = this.#handle;
    const indexer = handle.indexers.forLookup(name, value);
    return this.#record.record(handle, {}, () => ({ answer: handle.byIndex(name, value), indexer, values: [value] }));
  }
}
