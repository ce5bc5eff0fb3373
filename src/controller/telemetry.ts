import { EventEmitter } from 'eventemitter3';
import type { Cluster } from '../cluster/index.js';
import type { WorkQueue } from './queue/work-queue.js';

/** How a reconcile ended. */
export type Outcome = 'success' | 'requeue_after' | 'error' | 'terminal';

/** A controller that is running. */
export interface ControllerState {
  readonly name: string;
  readonly concurrency: number;
  readonly queue: WorkQueue;
  /** When each running reconcile began, by key. */
  readonly running: ReadonlyMap<string, number>;
}

interface TelemetryEvents {
  ready: [controller: string];
  delayed: [controller: string];
  taken: [controller: string, waitedMs: number];
  timeout: [controller: string];
  reconciled: [controller: string, outcome: Outcome, durationMs: number];
}

/** What the controllers and elections of one cluster are doing. Metrics listen to it, so that these need no wiring. */
export class Telemetry {
  readonly events = new EventEmitter<TelemetryEvents>();
  readonly controllers = new Set<ControllerState>();
  readonly elections = new Set<{ readonly name: string; readonly leading: boolean }>();
}

const byCluster = new WeakMap<Cluster, Telemetry>();

/** The one {@link Telemetry} of a cluster. */
export function telemetryOf(cluster: Cluster): Telemetry {
  const telemetry = byCluster.get(cluster) ?? new Telemetry();
  byCluster.set(cluster, telemetry);
  return telemetry;
}
