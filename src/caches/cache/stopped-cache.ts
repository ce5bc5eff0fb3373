import type { CacheStatus } from '../reflector/index.js';
import type { Indexer, Store } from '../store/index.js';
import { Cache, type Batch, type Segment } from './cache.js';
import type { Region } from './key.js';
import { withUnknown } from './status.js';
import { Stores } from './stores.js';

/** What a stopped handle answers from: the cache as it was at that moment. Other handles may keep the original going. */
export class StoppedCache<T> extends Cache<T> {
  readonly #status: CacheStatus;
  readonly #wasSynced: boolean;
  readonly #snapshot: Batch<T>;
  #stores: Stores<T> | undefined;

  constructor(original: Cache<T>, wasSynced: boolean, indexers: Iterable<Indexer<T>>) {
    super(original.description);
    this.#status = { ...withUnknown(original), state: 'stopped', since: this.since };
    this.#wasSynced = wasSynced;
    this.#snapshot = original.snapshot();
    for (const indexer of indexers) this.indexers.add(indexer);
    this.start();
  }

  override get status(): CacheStatus {
    return this.#status;
  }

  override get synced(): boolean {
    return this.#wasSynced;
  }

  /** Few stopped handles are read again, so the stores are built only then. */
  segments(region: Region): Segment<T>[] {
    if (!this.#stores) {
      this.#stores = new Stores(this.indexers);
      for (const { cluster, next } of this.#snapshot) if (next) this.#stores.put(cluster, next);
    }
    return this.#stores.segments(region);
  }

  override snapshot(): Batch<T> {
    return [];
  }

  protected start(): void {
    this.enter('stopped', this.#status.served);
  }

  protected override indexed(): Iterable<Store<T> | Cache<T>> {
    return this.#stores ? super.indexed() : [];
  }
}
