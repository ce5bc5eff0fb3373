import { Scope } from '../base/cancellation/index.js';
import { KubeError } from '../base/errors/index.js';
import { checkCluster, type Cluster } from '../client/cluster/index.js';
import { iterate, type EventIterator } from '../client/watch-stream/index.js';
import { groupKind, type Resource } from '../objects/resources/index.js';
import { targetsOf, type Which } from '../wait/index.js';
import type { LogEntry } from './entries.js';
import { checkLogOptions, type LogOptions } from './options.js';

const KINDS = ['Pod', 'Job.batch', 'Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps'];

/** Whether `followLogs` takes this resource. */
export function hasLogs(resource: Pick<Resource, 'apiVersion' | 'kind'>): boolean {
  return KINDS.includes(groupKind(resource));
}

/**
 * Follows the logs of pods, or of a workload's pods, which are chosen as in a wait. Each container's lines come once
 * and in order, across restarts and lost connections. Where some may be missing, a `gap` entry says so.
 *
 * It ends when the Pods or Jobs that were named have ended, and all is read. Nothing is requested before the first
 * entry is asked for, and a slow reader slows the streams.
 *
 * @example
 * ```ts
 * for await (const entry of followLogs(cluster, Jobs, 'migrate', { namespace: 'shop' })) {
 *   if (entry.type === 'line') console.log(entry.text);
 *   else console.warn(entry.message);
 * }
 * ```
 */
export function followLogs(
  cluster: Cluster,
  resource: Resource,
  which: Which,
  options: LogOptions = {},
): EventIterator<LogEntry> {
  checkCluster(cluster);
  checkLogOptions(options);
  const targets = targetsOf(resource, which, { cluster, namespace: options.namespace });
  if (!hasLogs(resource)) {
    const kinds = KINDS.map((kind) => kind.replace(/\..*/, '')).join(', ');
    throw new KubeError('INVALID_ARGUMENT', `A ${resource.kind} has no logs. These kinds have: ${kinds}`);
  }
  // The caller awaits a wait only after the loop, and its failure must not count as unhandled meanwhile.
  const until = options.until && Promise.allSettled([options.until]);
  const scope = new Scope(options.signal);
  return iterate(scope, async function* () {
    // Most programs follow no logs, and need not load this.
    const { followTargets } = await import('./subjects.js');
    yield* followTargets(cluster, targets, { ...options, until, signal: scope.signal });
  });
}
