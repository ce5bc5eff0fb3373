import type { Cluster } from '../cluster/index.js';
import { telemetryOf, type ControllerState } from '../controller/index.js';
import type { Instruments, Sample } from './instruments.js';

const RECONCILE_BUCKETS = [
  0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 1.75, 2,
  2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
];
const QUEUE_BUCKETS = [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000];
const RESULTS = ['success', 'requeue_after', 'error'];

/** Controllers and their queues, under controller-runtime's names, labels and buckets. */
export function measureControllers(cluster: Cluster, instruments: Instruments): void {
  measureReconciles(cluster, instruments);
  measureQueues(cluster, instruments);
}

function measureReconciles(cluster: Cluster, instruments: Instruments): void {
  const telemetry = telemetryOf(cluster);
  const labels = ['controller'];
  const each = (read: (state: ControllerState) => number) => (): Sample[] =>
    Array.from(telemetry.controllers, (state) => [{ controller: state.name }, read(state)]);
  // A series that began at 1 would hide its first failure from `rate()`.
  const zeros = each(() => 0);

  const total = instruments.counter(
    'controller_runtime_reconcile_total',
    'Finished reconciles.',
    [...labels, 'result'],
    () => zeros().flatMap(([series]) => RESULTS.map((result): Sample => [{ ...series, result }, 0])),
  );
  const errors = instruments.counter('controller_runtime_reconcile_errors_total', 'Failed reconciles.', labels, zeros);
  const terminal = instruments.counter(
    'controller_runtime_terminal_reconcile_errors_total',
    'Failed reconciles that are not retried.',
    labels,
    zeros,
  );
  const timeouts = instruments.counter(
    'controller_runtime_reconcile_timeouts_total',
    'Reconciles that passed their deadline.',
    labels,
    zeros,
  );
  const time = instruments.histogram(
    'controller_runtime_reconcile_time_seconds',
    'Duration of a reconcile.',
    labels,
    RECONCILE_BUCKETS,
  );
  instruments.gauge(
    'controller_runtime_max_concurrent_reconciles',
    'Reconciles that may run at a time.',
    labels,
    each(({ concurrency }) => concurrency),
  );
  instruments.gauge(
    'controller_runtime_active_workers',
    'Reconciles that are running.',
    labels,
    each(({ running }) => running.size),
  );

  instruments.listen(telemetry.events, 'timeout', (controller) => timeouts.inc({ controller }));
  instruments.listen(telemetry.events, 'reconciled', (controller, outcome, durationMs) => {
    const result = outcome === 'terminal' ? 'error' : outcome;
    total.inc({ controller, result });
    if (result === 'error') errors.inc({ controller });
    if (outcome === 'terminal') terminal.inc({ controller });
    time.observe({ controller }, durationMs / 1000);
  });
}

function measureQueues(cluster: Cluster, instruments: Instruments): void {
  const telemetry = telemetryOf(cluster);
  const labels = ['name', 'controller'];
  const series = (name: string): Sample[0] => ({ name, controller: name });
  const zeros = (): Sample[] => Array.from(telemetry.controllers, ({ name }) => [series(name), 0]);
  const ages = (): Sample[] => [
    ...zeros(),
    ...[...telemetry.controllers].flatMap(({ name, running }) =>
      Array.from(running.values(), (startedAt): Sample => [series(name), (cluster.clock.now() - startedAt) / 1000]),
    ),
  ];

  const adds = instruments.counter('workqueue_adds_total', 'Keys that joined the line.', labels, zeros);
  const retries = instruments.counter('workqueue_retries_total', 'Keys that were put off until later.', labels, zeros);
  const waited = instruments.histogram(
    'workqueue_queue_duration_seconds',
    'Time that a key waited for a worker.',
    labels,
    QUEUE_BUCKETS,
  );
  const worked = instruments.histogram(
    'workqueue_work_duration_seconds',
    'Time that a worker spent on a key.',
    labels,
    QUEUE_BUCKETS,
  );
  instruments.gauge('workqueue_depth', 'Keys that wait for a worker.', [...labels, 'priority'], () =>
    [...telemetry.controllers].flatMap(({ name, queue }): Sample[] => [
      [{ ...series(name), priority: '0' }, queue.sizeAt('high')],
      [{ ...series(name), priority: '-100' }, queue.sizeAt('low')],
    ]),
  );
  instruments.gauge('workqueue_unfinished_work_seconds', 'Time spent so far on all running keys.', labels, ages);
  instruments.gauge(
    'workqueue_longest_running_processor_seconds',
    'Time spent so far on the oldest running key.',
    labels,
    ages,
    Math.max,
  );

  instruments.listen(telemetry.events, 'ready', (name) => adds.inc(series(name)));
  instruments.listen(telemetry.events, 'delayed', (name) => retries.inc(series(name)));
  instruments.listen(telemetry.events, 'taken', (name, waitedMs) => waited.observe(series(name), waitedMs / 1000));
  instruments.listen(telemetry.events, 'reconciled', (name, _outcome, ms) => worked.observe(series(name), ms / 1000));
}

/** Elections, under client-go's name. */
export function measureElections(cluster: Cluster, instruments: Instruments): void {
  const { elections } = telemetryOf(cluster);
  instruments.gauge('leader_election_master_status', '1 while this replica holds the Lease.', ['name'], () =>
    Array.from(elections, ({ name, leading }) => [{ name }, Number(leading)]),
  );
}
