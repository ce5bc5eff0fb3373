import { EventEmitter } from 'eventemitter3';

/** How a reconcile ended. */
export type ReconcileOutcome = 'success' | 'requeue_after' | 'error' | 'terminal';

/** A controller that is running. */
export interface ControllerState {
  readonly name: string;
  readonly concurrency: number;
  readonly queue: { sizeAt(priority: 'high' | 'low'): number };
  /** When each running reconcile began, by key. */
  readonly running: ReadonlyMap<string, number>;
  /** How many objects wait for an answer of each cache, with the code of the reason. */
  readonly putOff: readonly { readonly cache: string; readonly reason: string; readonly count: number }[];
}

/** What requests, queues and reconciles report. */
interface TelemetryEvents {
  /** The wait for a response has ended. It has no status code if none came. */
  response: [method: string, statusCode: number | undefined, durationMs: number];
  ready: [controller: string];
  delayed: [controller: string];
  taken: [controller: string, waitedMs: number];
  timeout: [controller: string];
  reconciled: [controller: string, outcome: ReconcileOutcome, durationMs: number];
}

/** What is being done on one connection to a cluster. Metrics listen to it, so that nothing needs wiring. */
export class Telemetry extends EventEmitter<TelemetryEvents> {
  readonly controllers = new Set<ControllerState>();
  readonly elections = new Set<{ readonly name: string; readonly leading: boolean }>();

  /** Adds a listener until `scope` ends. */
  listen<Name extends keyof TelemetryEvents>(
    scope: { defer(cleanup: () => void): void },
    name: Name,
    listener: EventEmitter.EventListener<TelemetryEvents, Name>,
  ): void {
    this.on(name, listener);
    scope.defer(() => this.off(name, listener));
  }
}
