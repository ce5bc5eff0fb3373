import { checkArgument, checkOptions, is } from '../../base/arguments/index.js';
import { warn, type KubeError } from '../../base/errors/index.js';
import { freezeDeep } from '../../base/formats/index.js';
import { isNamespace, type KubeObject, type ObjectName } from '../../objects/resources/index.js';
import { parseLabelSelector, type LabelSelectorInput } from '../../objects/selectors/index.js';
import { knownObjects, type Entry } from './entry.js';
import { Index, Indexers, type Indexer, type IndexFunctions } from './indexes.js';

/** Options of a {@link Store}. */
export interface StoreOptions<T> {
  /** The indexes that `byIndex` answers from. */
  readonly indexes?: IndexFunctions<T> | undefined;
  /** Hears of an index function that throws. Default: a process warning. */
  readonly onError?: ((error: KubeError) => void) | undefined;
}

const NO_NAMESPACE = '';

/** Frozen objects by namespace and name, with indexes. A write or a look-up costs the same at any size. */
export class Store<T = KubeObject> {
  /** Keyed in two steps, which makes it the namespace index as well. */
  #namespaces = new Map<string, Map<string, Entry<T>>>();
  readonly #indexes = new Map<Indexer<T>, Index<T>>();
  readonly #own: Indexers<T>;
  #size = 0;
  #unknown = new Set<Entry<T>>();

  constructor(options: StoreOptions<T> = {}) {
    checkOptions(options, { indexes: is.object, onError: is.function });
    const { indexes = {}, onError = (error: KubeError): void => warn(error, this, Date) } = options;
    // Deferred, so that a handler which throws cannot cut a write short.
    this.#own = new Indexers(indexes, (error) => queueMicrotask(() => onError(error)));
    for (const indexer of this.#own.all) this.addIndex(indexer);
  }

  /** The number of objects. */
  get size(): number {
    return this.#size - this.#unknown.size;
  }

  /** The object of that name, if there is one. */
  get(name: string, options: { readonly namespace?: string | undefined } = {}): T | undefined {
    const entry = this.entry(toObjectName(name, options));
    return entry?.failure ? undefined : entry?.object;
  }

  /** The objects in a namespace or in all, and with matching labels, in no particular order. */
  list(
    options: { readonly namespace?: string | undefined; readonly labelSelector?: LabelSelectorInput | undefined } = {},
  ): T[] {
    checkOptions(options, { namespace: isNamespace, labelSelector: is.checkedLater });
    const selector = options.labelSelector === undefined ? undefined : parseLabelSelector(options.labelSelector);
    return knownObjects(
      this.entries(options.namespace).filter(({ identity }) => selector?.matches(identity.labels) ?? true),
    );
  }

  /** The objects for which the index `name` gave `value`, in no particular order. */
  byIndex(name: string, value: string): T[] {
    return knownObjects(this.index(this.#own.forLookup(name, value))?.find(value) ?? []);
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
  delete(name: string, options: { readonly namespace?: string | undefined } = {}): boolean {
    return this.remove(toObjectName(name, options));
  }

  /** @internal The entries that are not known. */
  get unknown(): ReadonlySet<Entry<T>> {
    return this.#unknown;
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
    if (previous === entry) return;
    this.#namespaces.set(namespace, names.set(name, entry));
    if (!previous) this.#size++;
    else if (previous.failure) this.#unknown.delete(previous);
    if (entry.failure) this.#unknown.add(entry);
    for (const index of this.#indexes.values()) {
      // Adding comes first: V8 slows down on a large Map in which one key is deleted and set over and over.
      index.add(entry);
      if (previous) index.remove(previous);
    }
  }

  /** @internal */
  remove({ name, namespace = NO_NAMESPACE }: ObjectName): boolean {
    const names = this.#namespaces.get(namespace);
    const previous = names?.get(name);
    if (!names || !previous) return false;
    names.delete(name);
    if (names.size === 0) this.#namespaces.delete(namespace);
    this.#size--;
    if (previous.failure) this.#unknown.delete(previous);
    for (const index of this.#indexes.values()) index.remove(previous);
    return true;
  }

  /** @internal */
  index(indexer: Indexer<T>): Index<T> | undefined {
    return this.#indexes.get(indexer);
  }

  /** @internal Builds a further index, unless it is there, and keeps it current. */
  addIndex(indexer: Indexer<T>): Index<T> {
    let index = this.#indexes.get(indexer);
    if (!index) {
      this.#indexes.set(indexer, (index = new Index(indexer)));
      for (const entry of this.entries()) index.add(entry);
    }
    return index;
  }

  /** @internal */
  removeIndex(indexer: Indexer<T>): void {
    this.#indexes.delete(indexer);
  }

  /** @internal The number of entries in one namespace, or in all. */
  count(namespace: string | undefined): number {
    return namespace === undefined ? this.#size : (this.#namespaces.get(namespace)?.size ?? 0);
  }

  /** @internal An empty store with the same indexes, in which to build what {@link replace} takes. */
  emptyCopy(): Store<T> {
    const copy = new Store<T>();
    for (const indexer of this.#indexes.keys()) copy.addIndex(indexer);
    return copy;
  }

  /** @internal Replaces one namespace, or all, by the content of `next`, which is used up. */
  replace(namespace: string | undefined, next: Store<T>): void {
    if (this.count(namespace) === this.#size) {
      // A swap takes no time at any size, so a large list does not block the event loop.
      for (const indexer of this.#indexes.keys()) this.#indexes.set(indexer, next.addIndex(indexer));
      this.#namespaces = next.#namespaces;
      this.#size = next.#size;
      this.#unknown = next.#unknown;
    } else {
      for (const { identity } of this.entries(namespace)) if (!next.entry(identity)) this.remove(identity);
      for (const entry of next.entries()) this.put(entry);
    }
  }
}

/** Checks the arguments of a look-up. Any text will do, as it is only ever a key. */
function toObjectName(name: string, options: Omit<ObjectName, 'name'>): ObjectName {
  checkArgument('name', name, is.string);
  checkOptions(options, { namespace: is.string });
  return { name, namespace: options.namespace };
}
