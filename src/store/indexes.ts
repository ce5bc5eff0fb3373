import { checkArgument, is, show } from '../arguments/index.js';
import { callbackError, KubeError, notAsync, type ObjectOrigin } from '../errors/index.js';
import { keyOf } from '../resources/index.js';
import type { Entry } from './entry.js';

/** Gives the values under which an object is found: none, one or several. */
export type IndexFunction<T> = (object: T) => string | null | undefined | readonly (string | null | undefined)[];

/** Index functions by name. The names are inferred apart, or TypeScript would settle `T` before it has read `transform`. */
export type IndexFunctions<T, Name extends string = string> = Readonly<Record<string, IndexFunction<T>>> &
  Readonly<Record<Name, unknown>>;

/** What an index is made by. */
export interface Indexer<T> {
  /** Set for one of the library's own, which never throws and always gives an entry the same values. */
  readonly isPure?: true;
  /** The values under which an entry is found. If it throws, the entry is found under none. */
  valuesOf(entry: Entry<T>): readonly string[];
  /** Hears of that failure. */
  onFailure?(entry: Entry<T>, thrown: unknown): void;
}

/** The entries of one store, by the values that one indexer gives them. */
export class Index<T> {
  readonly #indexer: Indexer<T>;
  readonly #byValue = new Map<string, Set<Entry<T>>>();
  /** Remembered, not computed again, so that an impure index function leaves no ghosts. */
  readonly #valuesOf = new Map<Entry<T>, readonly string[]>();

  constructor(indexer: Indexer<T>) {
    this.#indexer = indexer;
  }

  add(entry: Entry<T>): void {
    try {
      const values = this.#indexer.valuesOf(entry);
      if (values.length > 0 && !this.#indexer.isPure) this.#valuesOf.set(entry, values);
      for (const value of values) {
        if (!this.#byValue.get(value)?.add(entry)) this.#byValue.set(value, new Set([entry]));
      }
    } catch (thrown) {
      this.#indexer.onFailure?.(entry, thrown);
    }
  }

  remove(entry: Entry<T>): void {
    const values = this.#indexer.isPure ? this.#indexer.valuesOf(entry) : this.#valuesOf.get(entry);
    for (const value of values ?? []) {
      const entries = this.#byValue.get(value);
      if (entries?.delete(entry) && entries.size === 0) this.#byValue.delete(value);
    }
    this.#valuesOf.delete(entry);
  }

  find(value: string): ReadonlySet<Entry<T>> | undefined {
    return this.#byValue.get(value);
  }
}

/** The indexer for a function of the caller's. `role` names the function in an error. */
export function toIndexer<T>(
  role: string,
  valuesOf: IndexFunction<T>,
  onError: (error: KubeError) => void,
  origin: () => ObjectOrigin,
): Indexer<T> {
  checkArgument(role, valuesOf, is.function);
  return {
    valuesOf({ object }) {
      const values = [notAsync(valuesOf(object))].flat().filter((value) => value != null);
      for (const value of values) checkArgument('each value', value, is.string);
      return values;
    },
    onFailure({ identity, object }, thrown) {
      const { kind = (object as { kind?: string } | null)?.kind, sawSecrets } = origin();
      onError(callbackError({ role, kind, key: keyOf(identity), sawSecrets }, thrown));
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
