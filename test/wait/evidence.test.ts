import { ConfigMaps, waitForReady, type ReadinessRule } from 'kube-informers';
import { describe, expect, test } from 'vitest';
import { conditions, eventually, running, setUp, Widgets } from './fixtures.js';

describe('an object whose kind has a status subresource, but no status yet', () => {
  async function started(options: object = {}) {
    const context = await setUp();
    await context.create(Widgets, { metadata: { name: 'a' } });
    await context.clock.advance(2000);
    const wait = running((own) => waitForReady(context.cluster, Widgets, 'a', { ...own, ...options }));
    await wait.reaches('it has no status');
    return { ...context, wait };
  }

  test('passes when it is 5 s old, and progress says that it had no evidence', async () => {
    const { clock, wait } = await started();
    await clock.advance(2999);
    expect(wait.isSettled).toBe(false);
    await clock.advance(1);
    await wait.result;
    expect(wait.progress.at(-1)?.objects).toMatchObject([
      { state: 'done', withoutEvidence: true, message: 'passed without evidence: it has no status' },
    ]);
    await eventually(() => clock.pendingTimers).toBe(0);
  });

  test('is judged by the status that comes in that time', async () => {
    const { clock, status, wait } = await started();
    await status(Widgets, 'a', { phase: 'Pending' });
    await wait.reaches('status.phase is Pending');
    await clock.advance(10_000);
    expect(wait.isSettled).toBe(false);
    await status(Widgets, 'a', { phase: 'Active' });
    await wait.result;
    expect(wait.progress.at(-1)?.objects[0]).not.toHaveProperty('withoutEvidence');
  });

  test('passes at a timeout that is sooner', async () => {
    const { cluster, clock, wait } = await started({ timeoutMs: 1000 });
    await waitForReady(cluster, Widgets, 'a', { timeoutMs: 0 });
    await clock.advance(1000);
    await wait.result;
    expect(wait.progress.at(-1)?.objects[0]?.withoutEvidence).toBe(true);
  });

  test.each([1000, 60_000])('fails under requireEvidence, with a timeout of %i ms', async (timeoutMs) => {
    const { clock, wait } = await started({ requireEvidence: true, timeoutMs });
    await clock.advance(3000);
    expect(await wait.failure()).toMatchObject({
      code: 'NO_EVIDENCE',
      message: 'Widget default/a failed: there is no evidence that it is ready: it has no status',
    });
  });
});

test('a kind without a status needs no evidence', async () => {
  const { cluster, create } = await setUp();
  const settings = await create(ConfigMaps, { metadata: { name: 'a' } });
  expect(await waitForReady(cluster, ConfigMaps, 'a', { requireEvidence: true })).toEqual(settings);
});

test("the caller's rule overrules a verdict, and one that throws ends the wait", async () => {
  const { cluster, create } = await setUp();
  const widget = await create(Widgets, { metadata: { name: 'a' } }, conditions(['Ready', 'False']));
  const waitBy = (judge: ReadinessRule['judge']) =>
    waitForReady(cluster, Widgets, 'a', { rules: [{ group: 'example.com', kind: 'Widget', judge }], timeoutMs: 0 });
  expect(await waitBy(() => ({ state: 'ready', message: 'fine' }))).toEqual(widget);
  await expect(waitBy(() => undefined)).rejects.toThrow('Ready is False');
  await expect(waitBy(() => ({ state: 'failed', message: 'no' }))).rejects.toMatchObject({ code: 'RESOURCE_FAILED' });
  await expect(waitBy(() => JSON.parse('{'))).rejects.toMatchObject({ code: 'CALLBACK_FAILED', key: 'default/a' });
});
