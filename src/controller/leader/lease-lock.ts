import type { Cluster, ResourceApi } from '../../client/cluster/index.js';
import { hasCode, KubeError } from '../../base/errors/index.js';
import { equalJson } from '../../base/formats/index.js';
import { Leases } from '../../objects/resources/builtin.js';
import type { ObjectOf } from '../../objects/resources/index.js';
import { formatDuration } from '../../base/time/index.js';
import { Scope } from '../../base/cancellation/index.js';
import { retryOnConflict } from '../helpers/conflict.js';
import type { Election } from './options.js';

type Lease = ObjectOf<typeof Leases>;

/** One replica's dealings with a Lease, in the form that client-go reads and writes. */
export class LeaseLock {
  readonly #cluster: Cluster;
  readonly #api: ResourceApi<Lease>;
  readonly #election: Election;
  /** The Lease as it was last seen, and when its spec was last seen to change. Others' clocks are never trusted. */
  #seen: { readonly lease: Lease; readonly changedAt: number } | undefined;
  #hasClaimed = false;

  constructor(cluster: Cluster, election: Election) {
    this.#cluster = cluster;
    this.#api = cluster.api(Leases);
    this.#election = election;
  }

  /** Who held the Lease when it was last seen. Empty for nobody. */
  get holder(): string {
    return this.#seen?.lease.spec?.holderIdentity ?? '';
  }

  /** Takes the Lease or renews it. Resolves to false if another holds it. */
  async claim(signal: AbortSignal): Promise<boolean> {
    using scope = this.#withDeadline(signal);
    const known = this.holder === this.#election.identity ? this.#seen?.lease : undefined;
    for (let attempt = 1; ; attempt++) {
      // A leader's own copy is nearly always current, which saves it a read.
      const lease = attempt === 1 && known ? known : await this.#read(scope.signal);
      if (this.#isHeldByAnother()) return false;
      try {
        await this.#write(lease, scope.signal);
        return true;
      } catch (error) {
        const isOvertaken = hasCode(error, 'CONFLICT', 'ALREADY_EXISTS') || (lease && hasCode(error, 'NOT_FOUND'));
        if (!isOvertaken || attempt === 3) throw error;
      }
    }
  }

  /** Frees the Lease if this replica holds it, even through a claim whose answer never came. */
  async release(): Promise<void> {
    if (!this.#hasClaimed) return;
    using scope = this.#withDeadline();
    const { signal } = scope;
    const free = async (): Promise<void> => {
      const lease = await this.#read(signal);
      if (lease?.spec?.holderIdentity !== this.#election.identity) return;
      const spec = { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1, renewTime: this.#timestamp() };
      await this.#api.update({ ...lease, spec }, { signal });
    };
    await retryOnConflict(this.#cluster, free, { signal });
  }

  /** This also holds for a Lease that was deleted, as its holder carries on until it finds out. */
  #isHeldByAnother(): boolean {
    if (!this.#seen || ['', this.#election.identity].includes(this.holder)) return false;
    const { lease, changedAt } = this.#seen;
    return this.#cluster.clock.now() < changedAt + (lease.spec?.leaseDurationSeconds ?? 0) * 1000;
  }

  async #read(signal: AbortSignal): Promise<Lease | undefined> {
    const { name, namespace } = this.#election;
    try {
      return this.#see(await this.#api.get(name, { namespace, signal }));
    } catch (error) {
      if (hasCode(error, 'NOT_FOUND')) return undefined;
      throw error;
    }
  }

  async #write(lease: Lease | undefined, signal: AbortSignal): Promise<void> {
    const { name, namespace, identity, leaseDurationMs } = this.#election;
    const now = this.#timestamp();
    const isRenewal = lease?.spec?.holderIdentity === identity;
    const spec = {
      ...lease?.spec,
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(leaseDurationMs / 1000),
      renewTime: now,
      ...(!isRenewal && { acquireTime: now, leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0 }),
    };
    this.#hasClaimed = true;
    this.#see(
      await (lease
        ? this.#api.update({ ...lease, spec }, { signal })
        : this.#api.create({ metadata: { name, namespace }, spec }, { signal })),
    );
  }

  #see(lease: Lease): Lease {
    const unchanged = equalJson(lease.spec, this.#seen?.lease.spec) ? this.#seen : undefined;
    this.#seen = { lease, changedAt: unchanged?.changedAt ?? this.#cluster.clock.now() };
    return lease;
  }

  /** The server refuses a time with any but six fractional digits. */
  #timestamp(): string {
    return this.#cluster.clock.date().toISOString().replace('Z', '000Z');
  }

  /** Half the renew deadline, so that one request that hangs leaves time for another. */
  #withDeadline(signal?: AbortSignal): Scope {
    const ms = this.#election.renewDeadlineMs / 2;
    const scope = new Scope(signal);
    scope.deadline(this.#cluster.clock, ms, () => {
      return new KubeError('TIMEOUT', `The server did not answer for the Lease within ${formatDuration(ms)}`);
    });
    return scope;
  }
}
