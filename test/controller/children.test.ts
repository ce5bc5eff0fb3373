// Declared children where the server's faults and the clock have to be played. The rest is in children.real.test.ts.
import { ConfigMaps, connect, Jobs, Namespaces, Secrets, SharedInformerFactory, type KubeError } from 'kube-informers';
import { Controller, findCondition, type ControllerOptions } from 'kube-informers/controller';
import { describe, expect, test } from 'vitest';
import { gate, startControllerRig, Widgets, type Widget } from './fixtures.js';

const map = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const declaring = ({ spec }: Widget) => ({ children: (spec?.names as string[]).map(map) });

/** An operator whose Widget `w` has the child `a`. */
async function startOperator(options: Partial<ControllerOptions<Widget>> = {}) {
  const rig = await startControllerRig();
  await rig.server.direct.api(Namespaces).create({ metadata: { name: 'afar' } });
  await rig.widget('w', { names: ['a'] });
  const run = await rig.run({ name: 'operator', owns: [ConfigMaps], reconcile: declaring, ...options });
  const settle = () => rig.settle().then(rig.settle);
  await settle();
  const names = async () => (await rig.server.direct.api(ConfigMaps).list()).items.map(({ metadata }) => metadata.name);
  return { ...rig, ...run, names, settle };
}

describe('what a reconcile returns', () => {
  async function returning(value: unknown) {
    const operator = await startOperator({
      reconcile: (one) => (one.spec?.names ? declaring(one) : (value as object)),
    });
    await operator.widget('w', { other: true });
    expect([await operator.names(), (await operator.widgets.get('w')).status]).toEqual([['a'], undefined]);
    return operator.errors.map(({ message }) => message);
  }

  test.for([
    { status: 200 },
    new Response('', { status: 201 }),
    { status: { code: 1 }, data: '' },
    { id: 1, children: [] },
    { ...map('b'), status: { phase: 'Up' } },
  ])('by accident is ignored: %$', async (value) => {
    expect(await returning(value)).toEqual([]);
  });

  test.for([
    [{ children: [map('b')], staus: {} }, '"staus"'],
    [{ childs: [map('b')], status: {} }, '"childs"'],
    [{ children: map('b') }, 'children that are no array'],
    [{ children: [{ metadata: { name: 'b' } }] }, 'a child without apiVersion'],
    [{ children: [Promise.resolve(map('b'))] }, 'Await it'],
    [{ children: [map('b'), [map('c')]] }, 'Spread it'],
    [{ children: [], status: 'Ready' }, 'a status that is no object'],
  ] as const)('by mistake is refused: %$', async ([value, message]) => {
    expect(await returning(value)).toEqual([expect.stringContaining(message)]);
  });
});

test('a controller without any name cannot declare, as it would remove the children of another', async () => {
  const { kubeConfig, clock, widget, settle } = await startControllerRig();
  await widget('w', { names: ['a'] });
  await using cluster = await connect({ kubeConfig, clock });
  const errors: KubeError[] = [];
  const options = { owns: [ConfigMaps], reconcile: declaring, onError: (error: KubeError) => errors.push(error) };
  void new Controller<Widget>(new SharedInformerFactory(cluster), Widgets, options).run();
  await settle();
  expect(errors[0]?.message).toContain('needs a name');
});

test.for([ConfigMaps, Widgets])('nothing is written while the cache of $plural is stale', async (resource) => {
  let wanted = 'a';
  const { server, controller, names, settle, clock, errors } = await startOperator({
    reconcile: () => ({ children: [map(wanted)] }),
  });
  for (const verb of ['list', 'watch'] as const) server.failNext(503, { verb, resource, times: Infinity });
  server.dropConnections();
  await clock.advance(2000);
  wanted = 'b';
  controller.enqueue({ name: 'w' });
  await settle();
  expect(await names()).toEqual(['a']);
  expect(errors.filter(({ code }) => code === 'CALLBACK_FAILED')).toEqual([]);
  server.heal();
  await clock.advance(60_000);
  await settle();
  expect(await names()).toEqual(['b']);
});

test('a result is dropped if a read had no answer, though the reconcile caught the error', async () => {
  const { server, informers, widget, run, settle } = await startControllerRig();
  server.failNext(503, { resource: Secrets, times: Infinity });
  const secrets = informers.informer(Secrets).on('error', () => undefined);
  await widget('w');
  const { take } = await run({
    readyCondition: true,
    reconcile(_widget, { read }) {
      expect(() => read(secrets).list()).toThrow();
      return { status: { secrets: 0 } };
    },
  });
  await settle();
  expect([take(), server.requests({ verb: 'patch' })]).toEqual([['w'], []]);
});

test('a failed write removes nothing, and its Ready does not cut the backoff short', async () => {
  const { server, widget, widgets, names, settle, clock, take } = await startOperator({ readyCondition: true });
  take();
  server.failNext(503, { verb: 'patch', resource: ConfigMaps });
  await widget('w', { names: ['b'] });
  await settle();
  expect([await names(), take()]).toEqual([['a'], ['w']]);
  expect(findCondition(await widgets.get('w'), 'Ready')).toMatchObject({ status: 'False', reason: 'ReconcileFailed' });
  await clock.advance(10);
  await settle();
  expect(await names()).toEqual(['b']);
  expect(findCondition(await widgets.get('w'), 'Ready')).toMatchObject({ status: 'True' });
});

test('the children of an owner that is being deleted are not made again', async () => {
  const { server, widgets, names, settle } = await startOperator({ readyCondition: true });
  await widgets.patch('w', { metadata: { finalizers: ['example.com/other'] } });
  await widgets.delete('w');
  await server.direct.api(ConfigMaps).delete('a');
  await settle();
  expect([await names(), findCondition(await widgets.get('w'), 'Ready')?.reason]).toEqual([[], 'Deleting']);
});

test("a result does not reach a new object of its owner's name", async () => {
  const { open, opened } = gate();
  const { widgets, widget, names, settle } = await startOperator({
    reconcile: async (one) => (one.spec?.names ? opened.then(() => ({ ...declaring(one), status: { a: 1 } })) : {}),
  });
  await widgets.delete('w');
  await widget('w');
  open();
  await settle();
  expect([await names(), (await widgets.get('w')).status]).toEqual([[], undefined]);
});

const afar = { ...map('afar'), metadata: { name: 'afar', namespace: 'afar' } };

test('an owner can be deleted after owns has been emptied', async () => {
  const { widgets, settle, stop, run } = await startOperator({ reconcile: () => ({ children: [afar] }) });
  stop();
  await run({ name: 'operator' });
  await widgets.delete('w');
  await settle();
  expect((await widgets.list()).items).toEqual([]);
});

describe('a child that is declared differently by each reconcile', () => {
  let count = 0;
  const secret = { ...map('s'), kind: 'Secret' };
  const restless = {
    value: () => ({ ...map('b'), data: { count: `${++count}` } }),
    password: () => ({ ...secret, stringData: { password: `hunter${++count}` } }),
    name: () => map(`b${++count}`),
  };

  test.for(Object.entries(restless))('is reported, and written ever more rarely: its %s', async ([, child]) => {
    const { take, errors, clock, settle, widget } = await startOperator({
      owns: [ConfigMaps, Secrets],
      reconcile: () => ({ children: [child()] }) as object,
    });
    for (let round = 0; round < 5; round++) await settle();
    expect(take()).toHaveLength(6);
    for (let second = 0; second < 10; second++) await clock.advance(1000).then(settle);
    expect(take()).toHaveLength(3);
    expect(errors).toMatchObject([
      { key: 'default/w', message: expect.stringMatching(/declares \w+ default\/\w+ differently/) },
    ]);
    expect(errors[0]?.message).not.toContain('hunter');
    await widget('w', { edited: true });
    expect(take()).not.toEqual([]);
  });

  test('is not held up if it follows a cache that changes as fast', async () => {
    const { informers, server, run, widget, settle } = await startControllerRig();
    const [secrets, api] = [informers.informer(Secrets), server.direct.api(Secrets)];
    await widget('w');
    const { errors } = await run({
      name: 'operator',
      owns: [ConfigMaps],
      async reconcile(_widget, { read }) {
        const { length } = read(secrets).list();
        if (length < 9) await api.create({ metadata: { name: `s${length}` } });
        return { children: [{ ...map('b'), data: { length: `${length}` } }] };
      },
    });
    for (let round = 0; round < 15; round++) await settle();
    expect([(await server.direct.api(ConfigMaps).get('b')).data, errors]).toEqual([{ length: '9' }, []]);
  });
});

describe('an owner that has left the selectors', () => {
  async function leaving(children: object[][]) {
    const options = { labelSelector: '!away', owns: [ConfigMaps, Jobs], reconcile: () => ({ children }) as object };
    const operator = await startOperator(options);
    await operator.widgets.patch('w', { metadata: { labels: { away: '' } } });
    await operator.settle();
    return operator;
  }

  test.for([false, true])(
    'can be deleted, although its labelled child was never made. Restart: %s',
    async (restarts) => {
      const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'main' }] } };
      const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'first' }, spec: { template } };
      const { widgets, settle, stop, run } = await leaving([[job], [afar]]);
      if (restarts) await (stop(), run({ name: 'operator', labelSelector: '!away', owns: [ConfigMaps, Jobs] }));
      await settle();
      await widgets.delete('w');
      await settle();
      expect((await widgets.list()).items).toEqual([]);
    },
  );

  test('is not watched for while no owner has the finalizer', async () => {
    const { informers } = await startOperator({ labelSelector: '!away' });
    expect(informers.running.map(({ query }) => query.resource)).toEqual([Widgets, ConfigMaps]);
  });

  test('takes its labelled child along', async () => {
    const { widgets, settle, names } = await leaving([[afar]]);
    await widgets.delete('w');
    await settle();
    expect([await names(), (await widgets.list()).items]).toEqual([[], []]);
  });

  test('leaves its labelled child behind, if it is deleted as an orphan', async () => {
    const { widgets, settle, server } = await leaving([[afar]]);
    await widgets.delete('w', { propagationPolicy: 'Orphan' });
    await settle();
    const { items } = await server.direct.api(ConfigMaps).list({ namespace: 'afar' });
    expect([items.map(({ metadata }) => metadata.name), (await widgets.list()).items]).toEqual([['afar'], []]);
  });
});
