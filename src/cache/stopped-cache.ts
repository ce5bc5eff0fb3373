import type { CacheStatus } from '../reflector/index.js';
import { Store, type Indexer } from '../store/index.js';
import { Cache, type Batch, type Segment } from './cache.js';
import type { Region } from './key.js';

/** What a stopped handle answers from: the cache as it was at that moment. Other handles may keep the original going. */
export class StoppedCache<T> extends Cache<T> {
  readonly #status: CacheStatus;
  readonly #wasSynced: boolean;
  readonly #snapshot: Batch<T>;
  #segments: Segment<T>[] | undefined;

  constructor(original: Cache<T>, wasSynced: boolean, indexers: Iterable<Indexer<T>>) {
    super(original.description);
    this.#status = { ...original.status, state: 'stopped', since: this.since };
    this.#wasSynced = wasSynced;
    this.#snapshot = original.snapshot();
    for (const indexer of indexers) this.indexers.add(indexer);
    this.start();
  }

  get status(): CacheStatus {
    return this.#status;
  }

  override get synced(): boolean {
    return this.#wasSynced;
  }

  /** Few stopped handles are read again, so the stores are built only then. */
  segments({ cluster }: Region): Segment<T>[] {
    this.#segments ??= this.#build();
    return this.#segments.filter((segment) => cluster === undefined || segment.cluster === cluster);
  }

  override snapshot(): Batch<T> {
    return [];
  }

  protected start(): void {
    this.enter('stopped', this.#status.served);
  }

  protected indexed(): Store<T>[] {
    return this.#segments?.map(({ store }) => store) ?? [];
  }

  #build(): Segment<T>[] {
    const stores = new Map<string | undefined, Store<T>>();
    for (const { cluster, next } of this.#snapshot) {
      const store = stores.get(cluster) ?? new Store<T>();
      stores.set(cluster, store);
      if (next) store.put(next);
    }
    for (const store of stores.values()) for (const indexer of this.indexers) store.addIndex(indexer);
    return Array.from(stores, ([cluster, store]) => ({ cluster, store }));
  }
}
