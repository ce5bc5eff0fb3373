import { checkOptions, is } from '../../base/arguments/index.js';
import type { KubeError } from '../../base/errors/index.js';
import { toCacheKey, toHandle, toListQuery } from '../cache/index.js';
import type { CacheHandle, LookupOptions, CacheReader, SelectOptions } from '../cache/index.js';
import type { Doubt, Need, ReadableCache, Region } from '../cache/index.js';
import { keyOf } from '../../objects/resources/index.js';
import type { Entry, Indexer } from '../store/index.js';
import { BY_COUNT, BY_KEY, BY_NAME, EVERYTHING, type Dependents, type Filing } from './dependents.js';
import { select } from './label-index.js';

/** Options of a {@link Read}. */
export interface ReadOptions {
  /**
   * Accepts the last known state, for a program that prefers progress: that of a stale cache, and of a key for which a
   * function has thrown. A list then leaves out the parts that have not synced.
   */
  readonly stale?: boolean | undefined;
}

/**
 * Reads a cache, and records what was read: each `get` (of an absent key too), `list`, `byIndex` and `size`.
 * The function that was given it runs again when one of those answers may have changed.
 * A look-up whose answer is not known throws, and the function's result is not used, even if it catches that.
 */
export interface Read {
  <T>(
    computed: ReadableCache<T> & { readonly value: T | undefined },
    options?: ReadOptions,
  ): { readonly value: T | undefined };
  <T, IndexName extends string>(cache: ReadableCache<T, IndexName>, options?: ReadOptions): CacheReader<T, IndexName>;
}

/** One look-up: what it asks of which cache. */
export interface Question {
  readonly handle: CacheHandle<unknown>;
  readonly region: Region;
  readonly need: Need;
}

/** What keeps the reads of one run. */
export interface Recorder {
  /** What its look-ups need, unless they accept a stale answer. */
  readonly need: Need;
  /** Where a `get` looks that names no cluster. */
  readonly cluster: string | undefined;
  /** Brings what is asked about up to date. Returns the reads of that cache that are on record, if any are. */
  prepare(question: Question): Dependents | undefined;
  /** Records a look-up that has an answer. */
  note(question: Question, filing: Filing): void;
  /** Records one that has none, and throws. */
  refuse(question: Question, doubt: Doubt, filing?: Filing): never;
}

/** The `read` whose look-ups go to `recorder`. */
export function readFor(recorder: Recorder): Read {
  return <T>(cache: ReadableCache<T>, options?: ReadOptions) => {
    if (options !== undefined) checkOptions(options, { stale: is.boolean });
    return new Reader(recorder, toHandle("read's argument", cache), options?.stale ? 'readable' : recorder.need);
  };
}

/** One cache, as one run reads it. */
export class Reader<T> implements CacheReader<T> {
  readonly #recorder: Recorder;
  readonly #handle: CacheHandle<T>;
  readonly #need: Need;

  constructor(recorder: Recorder, handle: CacheHandle<T>, need: Need) {
    this.#recorder = recorder;
    this.#handle = handle;
    this.#need = need;
  }

  get size(): number {
    const { cache } = this.#handle;
    const remembered = this.#look({}, () => ({
      entries: cache.segments({}).flatMap(({ store }) => [...store.unknown]),
      filing: { indexer: BY_COUNT, values: EVERYTHING },
    }));
    return cache.size + remembered.length;
  }

  /** The result of a `compute`, which is its only object. */
  get value(): T | undefined {
    return this.get('');
  }

  get(name: string, options: LookupOptions = {}): T | undefined {
    const { cache } = this.#handle;
    const key = toCacheKey(cache.description.keySpace, name, options, this.#recorder.cluster);
    // The default namespace is that of a cluster, which may join the set later, or be replaced.
    const mayMove = key.cluster !== undefined && options.namespace === undefined;
    return this.#look(key, () => {
      const entry = cache.entry(key);
      const filing = mayMove ? { indexer: BY_NAME, values: [name] } : { indexer: BY_KEY, values: [keyOf(key)] };
      return { entries: entry ? [entry] : [], filing };
    })[0];
  }

  list(options: SelectOptions = {}): T[] {
    const selection = toListQuery(this.#handle.cache.description.keySpace, options);
    return this.#look(selection, (dependents) => select(this.#handle, selection, dependents));
  }

  byIndex(name: string, value: string): T[] {
    return this.find(this.#handle.indexers.forLookup(name, value), value, {});
  }

  /** The objects to which `indexer` gave `value`, of which none is outside `region`. */
  find(indexer: Indexer<T>, value: string, region: Region): T[] {
    const { cache } = this.#handle;
    return this.#look(region, () => {
      let failure: KubeError | undefined;
      for (const { store } of cache.segments(region)) failure ??= store.index(indexer)?.unplaced.values().next().value;
      return { entries: cache.find(indexer, value, region), filing: { indexer, values: [value] }, failure };
    });
  }

  /** Every look-up goes this way, so this is where "not known" is told from "there is none". */
  #look(region: Region, search: (dependents: Dependents | undefined) => Found<T>): T[] {
    const recorder = this.#recorder;
    const question = { handle: this.#handle, region, need: this.#need };
    const dependents = recorder.prepare(question);
    const { cache } = this.#handle;
    const doubt = cache.doubt(region, this.#need);
    if (doubt) recorder.refuse(question, doubt);

    const found = search(dependents);
    const objects: T[] = [];
    let { failure } = found;
    for (const entry of found.entries) {
      failure ??= entry.failure;
      if (entry.object !== undefined) objects.push(entry.object);
    }
    if (failure && this.#need !== 'readable') recorder.refuse(question, { cache, failure }, found.filing);
    recorder.note(question, found.filing);
    return objects;
  }
}

/** What a search has found, where the read is to be filed, and why something may be missing. */
interface Found<T> {
  readonly entries: readonly Entry<T>[];
  readonly filing: Filing;
  readonly failure?: KubeError | undefined;
}
