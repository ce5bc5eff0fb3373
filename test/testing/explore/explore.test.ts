import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMaps, Secrets } from 'kube-informers';
import { Controller, ownedBy } from 'kube-informers/controller';
import { explore } from 'kube-informers/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { change, create, scenario, Sites, tolerate, type Step } from './fixtures.js';
import { planted } from './planted.js';
import { sound } from './sound.js';

const twoChildren = planted['takes its first child as proof of the second'];
const idle = (steps: Step[], check?: Step) =>
  scenario((informers) => [new Controller(informers, Sites, { reconcile: () => undefined })], steps, check);

test('a finding gives the fault, the harm and the writes, and stands for all the faults with its cause', async () => {
  const { findings } = await explore(twoChildren);
  expect(findings).toHaveLength(1);
  expect(findings[0]!.message.split('\n')).toEqual([
    'After a crash following `create secrets/key` in step 1, ConfigMap `settings` is never created',
    'The writes:',
    '  step 1: create sites/shop',
    '    create secrets/key',
    '  -- crash and restart --',
    'The same happens:',
    '  After a crash just before `create configmaps/settings` in step 1',
    '  When `create configmaps/settings` in step 1 fails with a 500',
    '  When `create secrets/key` in step 1 is stored, but its answer is lost',
    "To run it again: replay: 'crash-after 1 create secrets #1'",
  ]);
});

test('a replay runs its case first, and gives the same words although names are random', async () => {
  const jobs = planted['knows its Job only from its status'];
  const { findings } = await explore({ ...jobs, faults: ['lost-answer'] });
  const counts: number[] = [];
  const check: Step = async ({ cluster }) =>
    counts.push((await cluster.request<{ items: [] }>('/apis/batch/v1/jobs')).items.length);
  expect((await explore({ ...jobs, check, replay: findings[0]!.replay })).findings).toEqual(findings);
  expect([counts[0], new Set(counts.slice(1))]).toEqual([2, new Set([1])]);
});

test('what was not tried is a finding', async () => {
  const progress: unknown[] = [];
  const timely = sound['keeps the time at which it first saw a site'];
  const { findings } = await explore({ ...timely, maxFaults: 2, onProgress: (one) => progress.push(one) });
  expect(findings).toMatchObject([
    { kind: 'incomplete', message: expect.stringMatching(/^\d+ faults were not tried/) },
  ]);
  expect(progress).toEqual([1, 2].map((tried) => ({ tried, total: 2 })));
  const stale = await explore({ ...idle([create()]), replay: 'error 1 create pods #1' });
  expect(stale.findings).toMatchObject([{ kind: 'incomplete', message: expect.stringContaining('did not come to') }]);
});

test('a state cannot be missed if the next step needs the answer to it', async () => {
  const result = await explore({ ...sound['waits for a Job that a step completes'], faults: ['missed-state'] });
  expect(result).toMatchObject({ findings: [], impossible: [expect.stringContaining("needs the program's answer")] });
});

test('a crashed program runs no further, by a timer or by a finally block', async () => {
  const lives: string[][] = [];
  await explore({
    steps: [({ cluster }) => cluster.api(Secrets).list()],
    replay: 'crash-after 0 patch configmaps #1',
    async program({ cluster }) {
      const log: string[] = [];
      lives.push(log);
      setInterval(() => log.push('tick'), 60_000);
      await cluster
        .api(ConfigMaps)
        .apply({ metadata: { name: 'a' } })
        .finally(() => log.push('ended'));
    },
    check: () => void lives.forEach((log) => log.push('checked')),
  });
  const [crashed, restarted] = lives.map((log) => log.slice(0, log.indexOf('checked')));
  expect([crashed, restarted!.slice(0, 2)]).toEqual([[], ['ended', 'tick']]);
});

test("a Secret's data stays out of a finding, and `ignore` drops a difference", async () => {
  const leaky = scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          const secret = { metadata: ownedBy(site, { name: 'login' }), stringData: { password: site.spec.password } };
          if (!site.status) await cluster.api(Secrets).apply(secret);
          await cluster.api(Sites).patchStatus('shop', { ready: true });
        },
      }),
    ],
    [create({ password: 'first' }), change({ password: 'second' })],
  );
  const { findings } = await explore({ ...leaky, faults: ['missed-state'] });
  expect(findings[0]!.message).toContain('Secret `login` has another data.password\n');
  expect(findings[0]!.message).not.toMatch(/Zmlyc3Q|c2Vjb25k|second/);
  expect((await explore({ ...leaky, faults: ['missed-state'], ignore: /data\.password/ })).findings).toEqual([]);
});

test('a finding names a refused object, and shows where two long values differ', async () => {
  const once = scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        reconcile: ({ spec }) =>
          cluster
            .api(ConfigMaps)
            .create({ metadata: { name: 'settings' }, data: { text: `${'x'.repeat(100)} v=${spec.v}` } })
            .catch(tolerate('ALREADY_EXISTS')),
      }),
    ],
    [create({ v: 1 }), change({ v: 2 }), change({ v: 3 })],
  );
  const { findings } = await explore({ ...once, faults: ['missed-state'] });
  expect(findings[0]!.message).toMatch(/has data.text …x+ v=2", not …x+ v=1"\n/);
  expect(findings[0]!.message).toContain('create configmaps/settings (409)');
});

test('a count of polls never goes quiet, unless it is ignored', async () => {
  const polls = scenario(
    (informers) => [
      new Controller(informers, Sites, {
        name: 'sites',
        reconcile: ({ status }) => ({ status: { polls: (status?.polls ?? 0) + 1 }, requeueAfterMs: 60_000 }),
      }),
    ],
    [create()],
  );
  expect((await explore(polls)).findings[0]!.message).toContain('it keeps changing Site shop (status.polls)');
  expect((await explore({ ...polls, faults: ['crash-after'], ignore: /status\.polls/ })).findings).toEqual([]);
});

const fail = () => Promise.reject(new Error('no'));
const busy = scenario(
  (informers) => [new Controller(informers, Sites, { reconcile: () => ({ requeueAfterMs: 0 }) })],
  [create()],
);

test.for([
  ['check', '`check` throws: no', idle([create()], fail)],
  ['error', 'step 2 throws: no', idle([create(), fail])],
  ['error', 'the program throws: no', { ...idle([create()]), program: fail }],
  ['error', 'the program throws: no', { ...idle([create()]), program: () => void fail() }],
  ['error', 'step 1 throws: it did not end within 1m', { ...idle([() => new Promise(() => {})]), horizonMs: 60_000 }],
  ['never-quiet', 'the program never goes quiet: it loops without a pause', busy],
] as const)('without a fault, a finding of the kind %s says: %s', async ([kind, words, one]) => {
  const message = expect.stringContaining(`Without any fault, ${words}`);
  expect(await explore(one)).toMatchObject({ runs: 1, findings: [{ kind, message }] });
});

test.for([
  ['Unknown option "step"', { step: [] }],
  ['steps must be an array of one or more functions', { steps: [] }],
  ['program must be a function', { program: undefined }],
  ['replay must be the replay of a finding', { replay: 'crash' }],
  ['faults must be an array with one or more of crash-after', { faults: ['crash'] }],
  ['It must use the `cluster` that it is given', { program: () => undefined }],
  ['cannot wait for a child process', { program: () => void execFile(process.execPath, ['--version']) }],
] as const)('it refuses a scenario with: %s', async ([words, options]) => {
  await expect(explore({ ...idle([create()]), ...(options as object) })).rejects.toThrow(words);
});

test('a signal ends the search, and time is real outside it, during and after', async () => {
  const [stop, RealDate, began] = [new AbortController(), Date, Date.now()];
  let driftMs = Infinity;
  const onProgress = () => {
    driftMs = Math.abs(Date.now() - began);
    stop.abort(new Error('enough'));
  };
  await expect(explore({ ...twoChildren, signal: stop.signal, onProgress })).rejects.toThrow('enough');
  expect(driftMs).toBeLessThan(3_600_000);
  expect(Date).toBe(RealDate);
});

test('real timers still fire after a program has set one as its run ended', async () => {
  await explore({
    faults: ['down'],
    steps: [() => undefined],
    async program({ cluster, signal }) {
      await cluster.api(Secrets).list();
      await once(signal, 'abort');
      setTimeout(() => undefined, 1_000);
    },
  });
  await expect(sleep(1, 'fired')).resolves.toBe('fired');
});

test('a timer that is refreshed starts over, also after it has fired', async () => {
  const fired = new Set<string>();
  await explore({
    faults: ['missed-state'],
    steps: [() => undefined],
    async program({ cluster }) {
      await cluster.api(Secrets).list();
      const [began, times] = [performance.now(), [] as number[]];
      const timer = setTimeout(() => {
        if (times.push(performance.now() - began) < 2) timer.refresh();
        else fired.add(times.join());
      }, 1_000);
      setTimeout(() => timer.refresh(), 500);
    },
  });
  expect([...fired]).toEqual(['1500,2500']);
});

test('searches run side by side, and the last one puts back what was there, although one throws', async () => {
  const now = vi.spyOn(performance, 'now');
  onTestFinished(() => now.mockRestore());
  const globals = () => [Date, Reflect.get(performance, 'now'), Reflect.get(process, 'emit')];
  const before = globals();
  const [failed, found] = await Promise.allSettled([
    explore({ ...twoChildren, world: fail }),
    explore({ ...twoChildren, faults: ['crash-after'] }),
  ]);
  expect(failed).toMatchObject({ reason: { message: 'no' } });
  expect(found).toMatchObject({ value: { findings: [{ replay: 'crash-after 1 create secrets #1' }] } });
  expect(globals().map((one, index) => one === before[index])).toEqual([true, true, true]);
});
