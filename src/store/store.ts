import { checkArgument, checkOptions, is } from '../arguments/index.js';
import { warn, type KubeError } from '../errors/index.js';
import { isNamespace, type KubeObject, type ObjectName } from '../resources/index.js';
import { parseLabelSelector, type LabelSelectorInput } from '../selectors/index.js';
import type { Entry } from './entry.js';
import { Indexes, type IndexFunctions } from './indexes.js';
import { freezeDeep } from './share.js';

/** Options of a {@link Store}. */
export interface StoreOptions<T> {
  /** The indexes that `byIndex` answers from. */
  readonly indexes?: IndexFunctions<T> | undefined;
  /** Hears of an index function that throws. Default: a process warning. */
  readonly onError?: ((error: KubeError) => void) | undefined;
}

/** Where to look for one cached object. */
export interface LookupOptions {
  readonly namespace?: string | undefined;
}

/** Which cached objects to list. */
export interface SelectOptions {
  /** Default: all. */
  readonly namespace?: string | undefined;
  readonly labelSelector?: LabelSelectorInput | undefined;
}

const NO_NAMESPACE = '';

/** Frozen objects by namespace and name, with indexes. A write or a look-up costs the same at any size. */
export class Store<T = KubeObject> {
  /** Keyed in two steps, which makes it the namespace index as well. */
  readonly #namespaces = new Map<string, Map<string, Entry<T>>>();
  readonly #attached = new Set<Indexes<T>>();
  readonly #own: Indexes<T>;
  #size = 0;

  constructor(options: StoreOptions<T> = {}) {
    checkOptions(options, { indexes: is.object, onError: is.function });
    const { indexes = {}, onError = (error: KubeError): void => warn(error, this, Date) } = options;
    // Deferred, so that a handler which throws cannot cut a write short.
    this.#own = new Indexes(indexes, (error) => queueMicrotask(() => onError(error)));
    this.#attached.add(this.#own);
  }

  /** The number of objects. */
  get size(): number {
    return this.#size;
  }

  /** The object of that name, if there is one. */
  get(name: string, options: LookupOptions = {}): T | undefined {
    return this.entry(toObjectName(name, options))?.object;
  }

  /** The objects in a namespace or in all, and with matching labels, in no particular order. */
  list(options: SelectOptions = {}): T[] {
    checkOptions(options, { namespace: isNamespace, labelSelector: is.checkedLater });
    const selector = options.labelSelector === undefined ? undefined : parseLabelSelector(options.labelSelector);
    return this.entries(options.namespace)
      .filter(({ identity }) => selector?.matches(identity.labels) ?? true)
      .map(({ object }) => object);
  }

  /** The objects for which the index `name` gave `value`, in no particular order. */
  byIndex(name: string, value: string): T[] {
    return this.#own.find(name, value);
  }

  /** Freezes an object deeply, and adds it or replaces the one of its name. */
  set(object: T & KubeObject): void {
    checkArgument('metadata.name', (object as Partial<KubeObject> | undefined)?.metadata?.name, is.string);
    // The caller's object may be frozen only on its surface.
    const seen = new Set<object>();
    const isSeen = (part: object): boolean => seen.size === seen.add(part).size;
    this.put({ identity: object.metadata, object: freezeDeep(object, isSeen) });
  }

  /** Removes the object of that name. Returns whether there was one. */
  delete(name: string, options: LookupOptions = {}): boolean {
    return this.remove(toObjectName(name, options));
  }

  /** @internal */
  entry({ name, namespace = NO_NAMESPACE }: ObjectName): Entry<T> | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  /** @internal A snapshot of one namespace, or of all. */
  entries(namespace?: string): Entry<T>[] {
    if (namespace !== undefined) return [...(this.#namespaces.get(namespace)?.values() ?? [])];
    const all: Entry<T>[] = [];
    for (const names of this.#namespaces.values()) for (const entry of names.values()) all.push(entry);
    return all;
  }

  /** @internal The entries of that name, in whichever namespace. */
  named(name: string): Entry<T>[] {
    return [...this.#namespaces.values()].flatMap((names) => names.get(name) ?? []);
  }

  /** @internal */
  put(entry: Entry<T>): void {
    const { name, namespace = NO_NAMESPACE } = entry.identity;
    const names = this.#namespaces.get(namespace) ?? new Map<string, Entry<T>>();
    const previous = names.get(name);
    this.#namespaces.set(namespace, names.set(name, entry));
    if (!previous) this.#size++;
    for (const indexes of this.#attached) indexes.replace(previous, entry);
  }

  /** @internal */
  remove({ name, namespace = NO_NAMESPACE }: ObjectName): boolean {
    const names = this.#namespaces.get(namespace);
    const previous = names?.get(name);
    if (!names?.delete(name)) return false;
    if (names.size === 0) this.#namespaces.delete(namespace);
    this.#size--;
    for (const indexes of this.#attached) indexes.replace(previous, undefined);
    return true;
  }

  /** @internal Fills further indexes and keeps them current. Returns the function that ends that. */
  attach(indexes: Indexes<T>): () => void {
    for (const entry of this.entries()) indexes.replace(undefined, entry);
    this.#attached.add(indexes);
    return () => this.#attached.delete(indexes);
  }
}

/** Checks the arguments of a look-up. Any text will do, as it is only ever a key. */
export function toObjectName(name: string, options: LookupOptions): ObjectName {
  checkArgument('name', name, is.string);
  checkOptions(options, { namespace: is.string });
  return { name, namespace: options.namespace };
}
