import type { ControllerState } from '../base/diagnostics/index.js';
import type { Cluster } from '../client/cluster/index.js';
import { DECADES, Instruments, sum, type Site } from './instruments.js';

const RECONCILE_BUCKETS = [
  0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2,
  2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
];
const RESULTS = ['success', 'requeue_after', 'error'];
const PRIORITIES = [
  ['high', '0'],
  ['low', '-100'],
] as const;

/** Reconciles, under controller-runtime's names, labels and buckets. */
export function measureReconciles(site: Site, { telemetry }: Cluster): void {
  const rows = (): { controller: string; state: ControllerState }[] =>
    Array.from(telemetry.controllers, (state) => ({ controller: state.name, state }));
  const each = new Instruments(site, ['controller'], rows);
  const eachResult = new Instruments(site, ['controller', 'result'], () =>
    rows().flatMap((row) => RESULTS.map((result) => ({ ...row, result }))),
  );
  const eachCause = new Instruments(site, ['controller', 'cache', 'reason'], () =>
    rows().flatMap((row) => row.state.putOff.map((cause) => ({ ...row, ...cause }))),
  );

  const total = eachResult.counter('controller_runtime_reconcile_total', 'Finished reconciles.');
  const errors = each.counter('controller_runtime_reconcile_errors_total', 'Failed reconciles.');
  const terminal = each.counter(
    'controller_runtime_terminal_reconcile_errors_total',
    'Failed reconciles that are not retried.',
  );
  const timeouts = each.counter(
    'controller_runtime_reconcile_timeouts_total',
    'Reconciles that passed their deadline.',
  );
  const time = each.histogram(
    'controller_runtime_reconcile_time_seconds',
    'Duration of a reconcile.',
    RECONCILE_BUCKETS,
  );
  each.gauge(
    'controller_runtime_max_concurrent_reconciles',
    'Reconciles that may run at a time.',
    ({ state }) => state.concurrency,
  );
  each.gauge('controller_runtime_active_workers', 'Reconciles that are running.', ({ state }) => state.running.size);
  eachCause.gauge(
    'kube_informers_reconciles_put_off',
    'Objects whose reconcile waits for an answer that a cache does not know.',
    ({ count }) => count,
  );

  telemetry.listen(site.scope, 'timeout', (controller) => timeouts({ controller }));
  telemetry.listen(site.scope, 'reconciled', (controller, outcome, durationMs) => {
    const result = outcome === 'terminal' ? 'error' : outcome;
    total({ controller, result });
    if (result === 'error') errors({ controller });
    if (outcome === 'terminal') terminal({ controller });
    time({ controller }, durationMs);
  });
}

/** The controllers' queues, under client-go's names, labels and buckets. */
export function measureQueues(site: Site, { telemetry, clock }: Cluster): void {
  const series = (name: string): { name: string; controller: string } => ({ name, controller: name });
  const each = new Instruments(site, ['name', 'controller'], () =>
    Array.from(telemetry.controllers, ({ name, running }) => {
      const ages = Array.from(running.values(), (startedAt) => (clock.now() - startedAt) / 1000);
      return { ...series(name), ages };
    }),
  );
  const eachPriority = new Instruments(site, ['name', 'controller', 'priority'], () =>
    [...telemetry.controllers].flatMap(({ name, queue }) =>
      PRIORITIES.map(([level, priority]) => ({ ...series(name), priority, depth: queue.sizeAt(level) })),
    ),
  );

  const adds = each.counter('workqueue_adds_total', 'Keys that joined the line.');
  const retries = each.counter('workqueue_retries_total', 'Keys that were put off until later.');
  const waited = each.histogram('workqueue_queue_duration_seconds', 'Time that a key waited for a worker.', DECADES);
  const worked = each.histogram('workqueue_work_duration_seconds', 'Time that a worker spent on a key.', DECADES);
  eachPriority.gauge('workqueue_depth', 'Keys that wait for a worker.', ({ depth }) => depth);
  each.gauge('workqueue_unfinished_work_seconds', 'Time spent so far on all running keys.', ({ ages }) =>
    ages.reduce(sum, 0),
  );
  each.gauge(
    'workqueue_longest_running_processor_seconds',
    'Time spent so far on the oldest running key.',
    ({ ages }) => Math.max(0, ...ages),
    Math.max,
  );

  telemetry.listen(site.scope, 'ready', (name) => adds(series(name)));
  telemetry.listen(site.scope, 'delayed', (name) => retries(series(name)));
  telemetry.listen(site.scope, 'taken', (name, waitedMs) => waited(series(name), waitedMs));
  telemetry.listen(site.scope, 'reconciled', (name, _outcome, durationMs) => worked(series(name), durationMs));
}

/** Elections, under client-go's name. */
export function measureElections(site: Site, { telemetry }: Cluster): void {
  const each = new Instruments(site, ['name'], () => [...telemetry.elections]);
  each.gauge('leader_election_master_status', '1 while this replica holds the Lease.', ({ leading }) =>
    Number(leading),
  );
}
