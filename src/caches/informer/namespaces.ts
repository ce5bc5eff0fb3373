// The two ways in which a query chooses its namespaces.
import { summarize, type Batch, type Doubt, type Need, type Region } from '../cache/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { Namespaces } from '../../objects/resources/index.js';
import { identityIn } from '../store/index.js';
import { toQuery } from './query.js';
import { SharedCache } from './shared-cache.js';

/** Watches all namespaces, or a list of them. It syncs as a whole, so the first failure is the failure of all. */
export class FixedNamespacesCache<T> extends SharedCache<T> {
  override get status(): CacheStatus {
    const { parts, ...status } = super.status;
    return this.partitions.size > 1 ? { ...status, parts } : status;
  }

  override get isStarting(): boolean {
    return this.state === 'syncing' && this.inputs.every(({ state, isStarting }) => state === 'live' || isStarting);
  }

  protected override get isReadable(): boolean {
    return this.unsynced.size === 0;
  }

  protected watchNamespaces(): void {
    for (const namespace of this.query.namespaces ?? [undefined]) this.watch(namespace);
  }
}

/** Watches the namespaces that match `namespaceSelector` at the moment. It is live only while it knows which those are. */
export class SelectedNamespacesCache<T> extends SharedCache<T> {
  readonly #selected = this.owner.cacheFor(
    toQuery(Namespaces, { labelSelector: this.query.namespaceSelector, metadataOnly: true, dropManagedFields: true }),
  );

  override get status(): CacheStatus {
    const status = super.status;
    return { ...status, ...summarize([this.#selected.status, status]) };
  }

  override get isStarting(): boolean {
    return this.#selected.isStarting || super.isStarting;
  }

  override doubt(region: Region, need: Need): Doubt | undefined {
    // That a namespace is not among the chosen ones is itself an answer, which may be out of date.
    const isOutside = region.namespace !== undefined && !this.covers(region.namespace);
    return super.doubt(region, need) ?? (isOutside ? this.#selected.doubt({}, need) : undefined);
  }

  override retryNow(): void {
    this.#selected.retryNow();
    super.retryNow();
  }

  protected override get isReadable(): boolean {
    return this.#selected.synced && super.isReadable;
  }

  protected override get isLive(): boolean {
    return this.#selected.state === 'live' && super.isLive;
  }

  protected watchNamespaces(): void {
    const selected = this.#selected;
    const onChanges = (batch: Batch<unknown>): void => {
      for (const delta of batch) {
        const { name } = identityIn(delta);
        if (!delta.previous) this.watch(name);
        if (delta.next) continue;
        // The objects of a namespace that was deleted are gone too, even if their own events have yet to arrive.
        const isDeleted = (delta.final ?? delta.previous).identity.deletionTimestamp !== undefined;
        this.detach(name, isDeleted ? 'inferred' : 'detached');
      }
      this.updateState();
    };
    const onStatus = (): void => (selected.state === 'stopped' ? this.scope.abort() : this.updateState());
    onChanges(selected.snapshot());
    this.scope.defer(selected.subscribe({ onChanges, onStatus, onError: (error) => this.report(error) }));
  }
}
