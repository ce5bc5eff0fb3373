import { checkArgument, is, show } from '../../base/arguments/index.js';
import { callbackError, KubeError, notAsync, type ObjectOrigin } from '../../base/errors/index.js';
import { keyOf } from '../../objects/resources/index.js';
import type { Entry, KnownEntry } from './entry.js';

/** Gives the values under which an object is found: none, one or several. */
export type IndexFunction<T> = (object: T) => string | null | undefined | readonly (string | null | undefined)[];

/** Index functions by name. The names are inferred apart, or TypeScript would settle `T` before it has read `transform`. */
export type IndexFunctions<T, Name extends string = string> = Readonly<Record<string, IndexFunction<T>>> &
  Readonly<Record<Name, unknown>>;

/** One of the library's own indexers. It goes by an entry's identity, so it never fails. */
export interface PureIndexer {
  readonly onThrow?: undefined;
  /** The values under which an entry is found. */
  valuesOf(entry: Entry<unknown>): readonly string[];
}

/** The indexer for a function of the user's. */
export interface UserIndexer<T> {
  valuesOf(entry: KnownEntry<T>): readonly string[];
  /** Reports that `valuesOf` has thrown, and returns that error. */
  onThrow(entry: KnownEntry<T>, thrown: unknown): KubeError;
}

/** What an index is made by. */
export type Indexer<T> = PureIndexer | UserIndexer<T>;

/** The entries of one store, by the values that one indexer gives them. */
export class Index<T> {
  /** The entries whose values are not known, and why. Any of them may belong under any value. */
  readonly unplaced = new Map<Entry<T>, KubeError>();
  readonly #indexer: Indexer<T>;
  readonly #byValue = new Map<string, Set<Entry<T>>>();
  /** Remembered, not computed again, so that an impure index function leaves no ghosts. */
  readonly #valuesOf = new Map<Entry<T>, readonly string[]>();

  constructor(indexer: Indexer<T>) {
    this.#indexer = indexer;
  }

  add(entry: Entry<T>): void {
    const indexer = this.#indexer;
    for (const value of indexer.onThrow ? this.#ask(indexer, entry) : indexer.valuesOf(entry)) {
      if (!this.#byValue.get(value)?.add(entry)) this.#byValue.set(value, new Set([entry]));
    }
  }

  remove(entry: Entry<T>): void {
    const values = this.#indexer.onThrow ? this.#valuesOf.get(entry) : this.#indexer.valuesOf(entry);
    for (const value of values ?? []) {
      const entries = this.#byValue.get(value);
      if (entries?.delete(entry) && entries.size === 0) this.#byValue.delete(value);
    }
    this.#valuesOf.delete(entry);
    this.unplaced.delete(entry);
  }

  find(value: string): ReadonlySet<Entry<T>> | undefined {
    return this.#byValue.get(value);
  }

  /** An entry that is not known is placed by its last state, if it has one. */
  #ask(indexer: UserIndexer<T>, entry: Entry<T>): readonly string[] {
    const { identity, object, failure } = entry;
    if (failure) this.unplaced.set(entry, failure);
    if (object === undefined) return [];
    try {
      const values = indexer.valuesOf({ identity, object });
      if (values.length > 0) this.#valuesOf.set(entry, values);
      return values;
    } catch (thrown) {
      if (!failure) this.unplaced.set(entry, indexer.onThrow(entry, thrown));
      return [];
    }
  }
}

/** The indexer for a function of the caller's. `role` names the function in an error. */
export function toIndexer<T>(
  role: string,
  valuesOf: IndexFunction<T>,
  onError: (error: KubeError) => void,
  origin: () => ObjectOrigin,
): UserIndexer<T> {
  checkArgument(role, valuesOf, is.function);
  return {
    valuesOf({ object }) {
      const values = [notAsync(valuesOf(object))].flat().filter((value) => value != null);
      for (const value of values) checkArgument('each value', value, is.string);
      return values;
    },
    onThrow({ identity, object }, thrown) {
      const { kind = (object as { kind?: string } | null)?.kind, sawSecrets } = origin();
      const error = callbackError({ role, kind, key: keyOf(identity), sawSecrets }, thrown);
      onError(error);
      return error;
    },
  };
}

/** One caller's index functions, by name. */
export class Indexers<T> {
  readonly #byName = new Map<string, Indexer<T>>();

  constructor(functions: IndexFunctions<T>, onError: (error: KubeError) => void, origin = (): ObjectOrigin => ({})) {
    for (const [name, valuesOf] of Object.entries(functions)) {
      this.#byName.set(name, toIndexer(`The index ${show(name)}`, valuesOf, onError, origin));
    }
  }

  get all(): Indexer<T>[] {
    return [...this.#byName.values()];
  }

  /** The indexer for a call of `byIndex`, whose arguments it checks. */
  forLookup(name: string, value: string): Indexer<T> {
    const indexer = this.#byName.get(name);
    if (!indexer) {
      const known = [...this.#byName.keys()].join(', ') || 'none';
      throw new KubeError('INVALID_ARGUMENT', `There is no index ${show(name)}. The indexes are: ${known}`);
    }
    checkArgument('value', value, is.string);
    return indexer;
  }
}
