import type { KubeError } from '../../base/errors/index.js';

/** Whether a cache can be trusted, and if not, why. */
export interface CacheStatus {
  /**
   * - `syncing`: it has never been complete.
   * - `live`: it is complete, and a watch is open.
   * - `stale`: it was complete, but may be missing changes now. Recovery is under way.
   * - `stopped`: it is no longer kept current.
   */
  readonly state: 'syncing' | 'live' | 'stale' | 'stopped';
  /** When it entered that state. */
  readonly since: Date;
  /** The version up to which it reflects every change. */
  readonly resourceVersion: string | undefined;
  /** Why it is not live. `TYPE_MISSING` means that the server lacks the resource. Cleared when it goes live. */
  readonly lastError: KubeError | undefined;
  /** For an `optional` cache that has synced: whether the server serves its kind. While it does not, the cache is empty. */
  readonly served?: boolean | undefined;
  /** How many keys are left out because a `filter`, a `transform` or a derivation has thrown. Absent if none is. */
  readonly unknown?: number | undefined;
  /** How often it has read the whole collection again. */
  readonly relists: number;
  /** How often it has gone live again after being stale. */
  readonly reconnects: number;
  /** Each namespace's, cluster's or input's own status, by name. Absent in a cache that is one watch. */
  readonly parts?: Readonly<Record<string, CacheStatus>> | undefined;
}
