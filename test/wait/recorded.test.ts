// Waits on what a real kubelet and real controllers wrote. `RECORD=all npm run test:node` renews the recordings.
import { connect, readiness, type Clock, type WaitOptions } from 'kube-informers';
import { ManualClock } from 'kube-informers/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { EmbeddedServer } from '../../src/testing/embedded.js';
import { CAUSES } from '../node/waits/causes.js';
import { readRecording } from '../node/waits/recording.js';
import { ROLLOUTS } from '../node/waits/rollouts.js';
import { expectEnd, startWait, titleOf, type Scenario } from '../node/waits/scenario.js';

const SCENARIOS = [...ROLLOUTS, ...CAUSES];

const HOUR_MS = 3_600_000;

interface Circumstances extends WaitOptions {
  /** The plurals of the resources that the wait may not read. */
  readonly denied?: readonly string[];
  /** How far the client's clock is ahead of the server's. */
  readonly skewMs?: number;
}

/** Plays a recording into a server, with a wait from its mark on. `heldMs` is how long the workload was ready before the wait ended. */
async function replay(scenario: Scenario, { denied = [], skewMs = 0, ...options }: Circumstances = {}) {
  const { startedAt, namespace, steps } = readRecording(scenario);
  const clock = new ManualClock(startedAt);
  const server = new EmbeddedServer({ clock });
  await server.start();
  for (const resource of denied) server.faults.failNext(403, { resource, times: Infinity });
  const skewed: Clock = {
    now: () => clock.now(),
    after: (...timer) => clock.after(...timer),
    date: () => new Date(clock.date().getTime() + skewMs),
  };
  const cluster = await connect({ kubeConfig: server.kubeConfig, clock: skewed });
  onTestFinished(() => cluster.close().then(() => server.close()));

  const { storage } = server.backend.registry;
  let wait: ReturnType<typeof startWait> | undefined;
  let readyAt: number | undefined;
  for (const step of steps) {
    if (wait) await clock.advance(step.at - clock.now());
    if (wait?.endedAt !== undefined) break;
    if ('mark' in step) {
      if (step.mark === 'end') break;
      await clock.advance(step.at);
      readyAt &&= step.at;
      wait = startWait(cluster, scenario, { namespace, ...options });
    } else if (step.isGone) storage.remove(step.resource, step.object.metadata);
    else {
      storage.put(step.resource, step.object as never);
      if (step.resource.kind !== scenario.kind) continue;
      readyAt = readiness(step.object).state === 'ready' ? (readyAt ?? step.at) : undefined;
    }
  }
  const error = await wait!.finish();
  return { error, heldMs: wait!.endedAt! - readyAt! };
}

const named = (...titles: string[]) =>
  titles.map((title) => [title, SCENARIOS.find((one) => titleOf(one) === title)!] as const);

function expectHold({ isHeld }: Pick<Scenario, 'isHeld'>, heldMs: number): void {
  // The pod's status is written a moment before that of its workload, and its time is cut down to the second.
  if (isHeld) expect(heldMs).toSatisfy((ms: number) => ms >= 4000 && ms <= 5000);
  else if (isHeld === false) expect(heldMs).toBe(0);
}

test.each(SCENARIOS.map((one) => [titleOf(one), one] as const))('%s', async (_title, scenario) => {
  const { error, heldMs } = await replay(scenario);
  expectEnd(scenario, error);
  expectHold(scenario, heldMs);
});

describe.each([-HOUR_MS, HOUR_MS])('with no right to pods, and a clock that is off by %i ms', (skewMs) => {
  const circumstances = { skewMs, denied: ['pods', 'replicasets', 'events'] };

  test.each(
    named(
      'A Deployment that starts',
      'A Deployment that has been up for long',
      'A Deployment that starts with a probe',
    ),
  )('%s', async (_title, scenario) => {
    const { error, heldMs } = await replay(scenario, circumstances);
    expect(error).toBeUndefined();
    expectHold(scenario, heldMs);
  });

  test.each(named('A Deployment that crashes at once', 'A Deployment that crashes after 2 s'))(
    '%s is never ready',
    async (_title, scenario) => expect((await replay(scenario, circumstances)).error?.code).toBe('TIMEOUT'),
  );
});

test.each(named('A Deployment that crashes at once', 'A Deployment that crashes after 2 s'))(
  '%s fools a wait with stableForMs: 0',
  async (_, scenario) => {
    expect(await replay(scenario, { stableForMs: 0 })).toEqual({ error: undefined, heldMs: 0 });
  },
);

test.each(
  SCENARIOS.filter(({ kind, story }) => kind === 'Deployment' && /Secret|ConfigMap/.test(story)).map(
    (one) => [titleOf(one), one] as const,
  ),
)('%s, with no right to Secrets and ConfigMaps', async (_title, scenario) => {
  expectEnd(scenario, (await replay(scenario, { denied: ['secrets', 'configmaps'] })).error);
});
