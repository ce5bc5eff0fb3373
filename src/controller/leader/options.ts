import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Cluster } from '../../client/cluster/index.js';
import { checkArgument, checkOptions, invalidArgument, is, type Rule } from '../../base/arguments/index.js';
import { isName, isNamespace } from '../../objects/resources/index.js';
import { checkShard, type Shard } from '../shard.js';

/** Options of {@link runAsLeader}. */
export interface LeaderOptions {
  /** The name of the Lease. */
  readonly name: string;
  /** The namespace of the Lease. Default: the context's, which in a pod is the pod's own. */
  readonly namespace?: string | undefined;
  /** What the Lease calls this replica. No two may have the same. Default: the host's name and a random suffix. */
  readonly identity?: string | undefined;
  /** Competes for this shard's Lease, `<name>-<index>`. Give the controller the same. */
  readonly shard?: Shard | undefined;
  /** Stops cleanly: aborts the work, waits for it, and releases the Lease. */
  readonly signal?: AbortSignal | undefined;
  /** After losing the Lease, campaigns again and runs the work anew, where the call would otherwise reject. */
  readonly regain?: boolean | undefined;
  /** How long the others wait after the last renewal that they saw, rounded up to seconds. Default: 15 s. */
  readonly leaseDurationMs?: number | undefined;
  /** How long after its last renewal a leader aborts its work. Default: 10 s. */
  readonly renewDeadlineMs?: number | undefined;
  /** How often a leader renews, and at least how often the others look. Default: 2 s. */
  readonly retryPeriodMs?: number | undefined;
}

/** {@link LeaderOptions} with every default filled in. */
export type Election = {
  readonly [K in Exclude<keyof LeaderOptions, 'shard' | 'signal' | 'regain'>]-?: NonNullable<LeaderOptions[K]>;
};

const isIdentity: Rule = {
  expected: 'a string that is not empty',
  test: (value) => typeof value === 'string' && value !== '',
};
const isPeriod: Rule = {
  expected: 'a finite number of milliseconds above 0',
  test: (value) => Number.isFinite(value) && (value as number) > 0,
};

/** Checks the options, and fills in their defaults. */
export function toElection(cluster: Cluster, options: LeaderOptions): Election {
  checkOptions(options, {
    name: is.checkedLater,
    namespace: isNamespace,
    identity: isIdentity,
    shard: is.object,
    signal: is.signal,
    regain: is.boolean,
    leaseDurationMs: isPeriod,
    renewDeadlineMs: isPeriod,
    retryPeriodMs: isPeriod,
  });
  const { name, shard, leaseDurationMs = 15_000, renewDeadlineMs = 10_000, retryPeriodMs = 2000 } = options;
  checkArgument('name', name, isName);
  checkShard(shard);
  if (renewDeadlineMs >= leaseDurationMs) {
    throw invalidArgument('renewDeadlineMs', `below leaseDurationMs (${leaseDurationMs})`, renewDeadlineMs);
  }
  if (retryPeriodMs * 1.2 >= renewDeadlineMs) {
    throw invalidArgument('renewDeadlineMs', `above 1.2 times retryPeriodMs (${retryPeriodMs})`, renewDeadlineMs);
  }
  return {
    name: shard ? `${name}-${shard.index}` : name,
    namespace: options.namespace ?? cluster.namespace,
    identity: options.identity ?? `${hostname()}_${randomUUID()}`,
    leaseDurationMs,
    renewDeadlineMs,
    retryPeriodMs,
  };
}
