import { ConfigMaps, Secrets, waitForAll, type WaitGoal } from 'kube-informers';
import { expect, test } from 'vitest';
import { conditions, running, setUp, Widgets } from './fixtures.js';

const STATUS = {
  phase: ' Running ',
  on: false,
  empty: {},
  ports: [{ port: 80 }, { port: 443, name: 'a)b' }, { port: 8443 }],
  ...conditions(['Ready', 'True'], ['Synced', 'False']),
};

test("a JSONPath is read in kubectl's grammar", async () => {
  const { cluster, create } = await setUp();
  const widget = await create(Widgets, { metadata: { name: 'a', labels: { 'example.com/tier': 'web' } } }, STATUS);
  const cases: [jsonPath: string, value: string | undefined, outcome: string][] = [
    ['{.status.phase}', 'Running', 'met'],
    ['status.phase', 'running', 'is "Running", not "running"'],
    ['.status.on', undefined, 'met'],
    ['.status.on', 'false', 'met'],
    ['.status.empty', undefined, 'met'],
    ['.status.absent', undefined, 'matches nothing'],
    ['.status.toString', undefined, 'matches nothing'],
    ['{.metadata.labels.example\\.com/tier}', 'web', 'met'],
    ["{.metadata.labels['example\\.com/tier']}", 'web', 'met'],
    ["{.metadata.labels['example.com/tier']}", 'web', 'met'],
    ['{.metadata.labels.*}', 'web', 'met'],
    ['{.status.conditions[?(@.type=="Synced")].status}', 'False', 'met'],
    ["{.status.conditions[?(@.type != 'Synced')].status}", 'True', 'met'],
    ['.status.ports[?(@.port>1000)].port', '8443', 'met'],
    ['.status.ports[?(@.name=="a)b")].port', '443', 'met'],
    ['.status.ports[?(@.name)].port', '443', 'met'],
    ['.status.ports[-1].port', '8443', 'met'],
    ['.status.ports[1:2].port', '443', 'met'],
    ['.status.ports[3].port', undefined, 'matches nothing'],
    ['{..phase}', 'Running', 'met'],
    ['.status.ports[::2].port', undefined, 'matches 2 values'],
    ['.status.ports[0,1,2].port', '80', 'matches 3 values'],
    ['.status.ports[*]', undefined, 'matches 3 values'],
    ['.status.ports', '80', 'is an object or a list'],
    ['{.status.ports[}', undefined, 'cannot read "["'],
    ['{.status.ports[x]}', undefined, 'cannot read "[x]"'],
    ['{.a}{.b}', undefined, 'is not a JSONPath'],
    ['{}', undefined, 'is not a JSONPath'],
    ['.status.phase', '', 'value must be a string that is not empty'],
  ];
  for (const [jsonPath, value, outcome] of cases) {
    const wait = waitForAll(cluster, [widget], { jsonPath, value }, { timeoutMs: 0 });
    expect(await wait.then(() => 'met').catch(({ message }) => message), jsonPath).toContain(outcome);
  }
});

test("neither a Secret's value nor the wanted one is told", async () => {
  const { cluster, create } = await setUp();
  const secret = await create(Secrets, { metadata: { name: 'db' }, data: { password: btoa('actual') } });
  const goal = { jsonPath: '.data.password', value: btoa('wanted') };
  await expect(waitForAll(cluster, [secret], goal, { timeoutMs: 0 })).rejects.toMatchObject({
    message: 'Secret default/db is not as expected: .data.password has another value',
  });
});

test('goals are met one after the other, create first, within one timeout', async () => {
  const { cluster, direct, clock, create } = await setUp();
  const step = (value: string): WaitGoal => ({ jsonPath: '.data.step', value });
  const start = (goals: WaitGoal[]) =>
    running((options) =>
      waitForAll(cluster, [{ resource: ConfigMaps, name: 'a' }], goals, { ...options, timeoutMs: 9000 }),
    );
  const [met, late] = [start([step('1'), step('2')]), start(['delete', 'create'])];
  await late.reaches('it does not exist');
  await clock.advance(6000);
  await create(ConfigMaps, { metadata: { name: 'a' }, data: { step: '2' } });
  await Promise.all([met.reaches('has another value'), late.reaches('deletion has not been asked for')]);
  await direct.api(ConfigMaps).patch('a', { data: { step: '1' } });
  await expect.poll(() => met.progress.length, { interval: 5 }).toBe(4);
  await direct.api(ConfigMaps).patch('a', { data: { step: '2' } });
  expect(await met.result).toMatchObject([{ data: { step: '2' } }]);
  await clock.advance(3000);
  expect((await late.failure()).message).toContain('is not deleted after 9s');
});
