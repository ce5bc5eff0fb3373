import { ConfigMaps } from 'kube-informers';
import { runAsLeader, TerminalError } from 'kube-informers/controller';
import { Metrics } from 'kube-informers/metrics';
import { Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { aborted, gate, startControllerRig } from '../controller/fixtures.js';
import { reply, reset } from '../support/rig.js';

async function startMetrics() {
  const rig = await startControllerRig();
  const metrics = new Metrics(rig.informers);
  /** Each series in the text format, with its value. */
  async function scrape(): Promise<Record<string, number>> {
    const lines = (await metrics.registry.metrics()).matchAll(/^([^#\s].*) (\S+)$/gm);
    return Object.fromEntries(Array.from(lines, ([, series, value]) => [series, Number(value)]));
  }
  return { ...rig, metrics, scrape };
}

const CONTROLLER = '{controller="widget"}';
const QUEUE = '{name="widget",controller="widget"}';
const CACHE = '{resource="configmaps",namespaces=""}';

test('reconciles are counted by result, from zero', async () => {
  const { run, widget, scrape } = await startMetrics();
  await run({
    reconcile({ metadata: { name } }) {
      if (name === 'fails') throw new Error(name);
      if (name === 'invalid') throw new TerminalError(name);
      return { requeueAfterMs: name === 'again' ? 1000 : undefined };
    },
  });
  expect(await scrape()).toMatchObject({
    'controller_runtime_reconcile_total{controller="widget",result="error"}': 0,
    [`controller_runtime_reconcile_errors_total${CONTROLLER}`]: 0,
  });
  for (const name of ['fine', 'fails', 'invalid', 'again']) await widget(name);
  expect(await scrape()).toMatchObject({
    'controller_runtime_reconcile_total{controller="widget",result="success"}': 1,
    'controller_runtime_reconcile_total{controller="widget",result="requeue_after"}': 1,
    'controller_runtime_reconcile_total{controller="widget",result="error"}': 2,
    [`controller_runtime_reconcile_errors_total${CONTROLLER}`]: 2,
    [`controller_runtime_terminal_reconcile_errors_total${CONTROLLER}`]: 1,
    [`workqueue_adds_total${QUEUE}`]: 4,
    [`workqueue_retries_total${QUEUE}`]: 2,
  });
});

test('work that is stuck shows, and so does the line behind it', async () => {
  const { run, widget, scrape, clock, settle } = await startMetrics();
  const { open, opened } = gate();
  await run({ concurrency: 2, timeoutMs: 2500, reconcile: () => opened });
  for (const name of 'abc') await widget(name).then(() => clock.advance(1000));
  expect(await scrape()).toMatchObject({
    [`controller_runtime_active_workers${CONTROLLER}`]: 2,
    [`controller_runtime_max_concurrent_reconciles${CONTROLLER}`]: 2,
    [`controller_runtime_reconcile_timeouts_total${CONTROLLER}`]: 1,
    'workqueue_depth{name="widget",controller="widget",priority="0"}': 1,
    'workqueue_depth{name="widget",controller="widget",priority="-100"}': 0,
    [`workqueue_unfinished_work_seconds${QUEUE}`]: 5,
    [`workqueue_longest_running_processor_seconds${QUEUE}`]: 3,
  });
  open();
  await settle();
  expect(await scrape()).toMatchObject({
    [`controller_runtime_active_workers${CONTROLLER}`]: 0,
    [`controller_runtime_reconcile_time_seconds_sum${CONTROLLER}`]: 5,
    [`workqueue_work_duration_seconds_count${QUEUE}`]: 3,
    [`workqueue_queue_duration_seconds_sum${QUEUE}`]: 1,
    [`workqueue_longest_running_processor_seconds${QUEUE}`]: 0,
  });
});

test('a cache shows its size, its staleness and its recoveries, which outlast it', async () => {
  const { observe, put, scrape, answer, cut, heal, clock, server, settle } = await startMetrics();
  await put('a');
  const { informer } = await observe();
  expect(await scrape()).toMatchObject({
    [`kube_informers_cache_objects${CACHE}`]: 1,
    [`kube_informers_cache_stale${CACHE}`]: 0,
  });
  answer('*', reply(500), Infinity);
  cut();
  await clock.advance(10_000);
  const stale = await scrape();
  expect(stale[`kube_informers_cache_stale${CACHE}`]).toBe(1);
  expect(stale[`kube_informers_cache_stale_seconds${CACHE}`]).toBeCloseTo(10, -0.5);

  await put('b');
  server.expireHistory();
  heal();
  await clock.advance(60_000).then(settle);
  expect(informer.status.reconnects).toBeGreaterThan(0);
  const recoveries = {
    [`kube_informers_cache_relists_total${CACHE}`]: 1,
    [`kube_informers_cache_reconnects_total${CACHE}`]: informer.status.reconnects,
  };
  expect(await scrape()).toMatchObject({ ...recoveries, [`kube_informers_cache_stale_seconds${CACHE}`]: 0 });
  expect(await scrape()).toMatchObject(recoveries);
  informer.stop();
  const after = await scrape();
  expect(after).toMatchObject(recoveries);
  expect(Object.keys(after)).not.toContain(`kube_informers_cache_objects${CACHE}`);
});

test('requests are counted by code, and elections by who leads', async () => {
  const { cluster, answer, scrape, settle } = await startMetrics();
  answer('*', reset);
  await expect(cluster.api(ConfigMaps).delete('a')).rejects.toMatchObject({ code: 'CONNECTION' });
  void runAsLeader(cluster, { name: 'won' }, aborted);
  await settle();
  answer('*', reply(200, { metadata: {}, spec: { holderIdentity: 'other', leaseDurationSeconds: 15 } }));
  void runAsLeader(cluster, { name: 'lost' }, aborted);
  await settle();
  const { host } = new URL(cluster.server);
  expect(await scrape()).toMatchObject({
    [`rest_client_requests_total{code="<error>",method="DELETE",host="${host}"}`]: 1,
    [`rest_client_requests_total{code="201",method="POST",host="${host}"}`]: 1,
    [`rest_client_request_duration_seconds_count{verb="GET",host="${host}"}`]: 2,
    'leader_election_master_status{name="won"}': 1,
    'leader_election_master_status{name="lost"}': 0,
  });
});

test('a registry takes one Metrics at a time, and stop() leaves it as it was', async () => {
  const { informers, cluster } = await startControllerRig();
  const registry = new Registry();
  const metrics = new Metrics(informers, { registry });
  expect(() => new Metrics(informers, { registry })).toThrow('Give each Metrics its own');
  expect(() => new Metrics(cluster as never)).toThrow('informers must be a SharedInformerFactory');
  metrics.stop();
  expect(registry.getMetricsAsArray()).toEqual([]);
});
