import { callbackError, KubeError, notAsync } from '../errors/index.js';
import { checkArgument, is, show } from '../arguments/index.js';
import { keyOf } from '../resources/index.js';
import type { Entry } from './entry.js';

/** Gives the values under which an object is found: none, one or several. */
export type IndexFunction<T> = (object: T) => string | null | undefined | readonly (string | null | undefined)[];

/** Index functions by name. The names are inferred apart, or TypeScript would settle `T` before it has read `transform`. */
export type IndexFunctions<T, Name extends string = string> = Readonly<Record<string, IndexFunction<T>>> &
  Readonly<Record<Name, unknown>>;

class Index<T> {
  readonly #byValue = new Map<string, Set<Entry<T>>>();
  /** Remembered, not computed again, so that an impure index function leaves no ghosts. */
  readonly #valuesOf = new Map<Entry<T>, readonly string[]>();

  add(entry: Entry<T>, values: readonly string[]): void {
    if (values.length > 0) this.#valuesOf.set(entry, values);
    for (const value of values) this.#byValue.set(value, (this.#byValue.get(value) ?? new Set<Entry<T>>()).add(entry));
  }

  remove(entry: Entry<T>): void {
    for (const value of this.#valuesOf.get(entry) ?? []) {
      const entries = this.#byValue.get(value);
      if (entries?.delete(entry) && entries.size === 0) this.#byValue.delete(value);
    }
    this.#valuesOf.delete(entry);
  }

  find(value: string): T[] {
    return Array.from(this.#byValue.get(value) ?? [], ({ object }) => object);
  }
}

/** One caller's indexes over a store. An object whose index function throws is reported, and left out of that index. */
export class Indexes<T> {
  readonly #indexes = new Map<string, { readonly index: Index<T>; readonly valuesOf: IndexFunction<never> }>();
  readonly #onError: (error: KubeError) => void;
  readonly #kind: string | undefined;

  constructor(functions: IndexFunctions<T>, onError: (error: KubeError) => void, kind?: string) {
    for (const [name, valuesOf] of Object.entries(functions)) {
      checkArgument(`The index ${show(name)}`, valuesOf, is.function);
      this.#indexes.set(name, { index: new Index(), valuesOf });
    }
    this.#onError = onError;
    this.#kind = kind;
  }

  /** Follows one write to the store. */
  replace(previous: Entry<T> | undefined, next: Entry<T> | undefined): void {
    for (const [name, { index, valuesOf }] of this.#indexes) {
      // Adding comes first: V8 slows down on a large Map in which one key is deleted and set over and over.
      if (next) index.add(next, this.#values(name, valuesOf, next));
      if (previous) index.remove(previous);
    }
  }

  /** The objects for which the index `name` gave `value`. */
  find(name: string, value: string): T[] {
    const named = this.#indexes.get(name);
    if (!named) {
      const known = [...this.#indexes.keys()].join(', ') || 'none';
      throw new KubeError('INVALID_ARGUMENT', `There is no index ${show(name)}. The indexes are: ${known}`);
    }
    checkArgument('value', value, is.string);
    return named.index.find(value);
  }

  #values(name: string, valuesOf: IndexFunction<never>, { identity, object }: Entry<T>): string[] {
    try {
      const result = notAsync(valuesOf(object as never));
      const values = (Array.isArray(result) ? (result as unknown[]) : [result]).filter((value) => value != null);
      for (const value of values) checkArgument('each value', value, is.string);
      return values as string[];
    } catch (thrown) {
      const kind = this.#kind ?? (object as { kind?: string } | undefined)?.kind;
      this.#onError(callbackError({ role: `The index ${show(name)}`, kind, key: keyOf(identity) }, thrown));
      return [];
    }
  }
}
