// "Not known" is not "absent". Each of these programs follows the docs, and would do harm if it took one for the other.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  compute,
  ConfigMaps,
  defineResource,
  derive,
  Namespaces,
  Secrets,
  SharedInformerFactory,
} from 'kube-informers';
import { Controller, ownedBy } from 'kube-informers/controller';
import { Metrics } from 'kube-informers/metrics';
import { describe, expect, onTestFinished, test } from 'vitest';
import { uniqueName } from '../support/access.js';
import { connectReal, controlPlane, freshNamespace, freshResource, userWith } from '../support/real.js';
import { until } from '../support/until.js';

const admin = await connectReal();
const Widgets = await freshResource();
const configMaps = admin.api(ConfigMaps);
const watching = (resource) => [{ resources: [resource], verbs: ['list', 'watch'] }];
const label = (name, team) => admin.api(Namespaces).patch(name, { metadata: { labels: { team } } });
const quiet = (cache) => cache.on('error', () => {});
const childrenIn = async (namespace) =>
  (await configMaps.list({ namespace })).items.filter(({ metadata }) => metadata.generateName);

function factoryOn(cluster = admin) {
  const informers = new SharedInformerFactory(cluster);
  onTestFinished(() => informers.stop());
  return informers;
}

/** Runs a controller until the test ends. */
function run(informers, primary, options) {
  const errors = [];
  const stop = new AbortController();
  const controller = new Controller(informers, primary, { onError: (error) => errors.push(error), ...options });
  const running = controller.run({ signal: stop.signal });
  onTestFinished(() => (stop.abort(), running));
  return { controller, errors };
}

/** A new namespace that is in a new team. */
async function teamNamespace(team = uniqueName('team')) {
  const namespace = await freshNamespace();
  await label(namespace, team);
  return { namespace, team };
}

/** The shared control plane under another address, from which everything comes 300 ms late. */
async function connectLagging() {
  const { hostname: host, port } = new URL(controlPlane.url);
  const proxy = createServer((client) => {
    const upstream = connect({ host, port: Number(port) });
    upstream.on('data', (chunk) => setTimeout(() => client.write(chunk), 300)).on('error', () => {});
    client.on('close', () => upstream.destroy()).on('error', () => {});
    client.pipe(upstream);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const server = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const cluster = await connectReal({ kubeConfig: controlPlane.writeKubeConfig({ server }) });
  onTestFinished(() => cluster.close().finally(() => proxy.close()));
  return cluster;
}

test('a list waits for every namespace that it covers, and a reconcile that stays put off says why', async () => {
  const { namespace: ready, team } = await teamNamespace();
  const { namespace: late } = await teamNamespace(team);
  await admin.api(Secrets).create({ metadata: { name: 'in-use', namespace: ready } });
  await configMaps.create({ metadata: { name: 'claim', namespace: late, labels: { secret: 'in-use' } } });
  const user = await userWith(watching('namespaces'));
  await user.grant(watching('configmaps'), { namespace: ready });
  const limited = factoryOn(await connectReal({ kubeConfig: user.kubeConfig, maxBackoffMs: 200 }));
  const claims = quiet(limited.informer(ConfigMaps, { namespaceSelector: { team } }));
  await claims.synced();

  const informers = factoryOn(await connectReal());
  using metrics = new Metrics(informers);
  const seen = [];
  const { errors } = run(informers, Secrets, {
    namespace: ready,
    reconcile({ metadata: { name } }, { read }) {
      const labelSelector = { secret: name };
      seen.push(`${read(claims).list({ namespace: ready, labelSelector }).length} here`);
      seen.push(`${read(claims, { stale: true }).list({ labelSelector }).length} so far`);
      seen.push(`${read(claims).list({ labelSelector }).length} in all`);
    },
  });
  await until('a report', () => errors.length > 0);
  expect(seen).toEqual(['0 here', '0 so far']);
  expect(errors).toMatchObject([{ code: 'NOT_SYNCED', key: `${ready}/in-use`, cause: { code: 'FORBIDDEN' } }]);
  expect(errors[0].message).toMatch(new RegExp(`put off, because the informer for configmaps is stale: .*${late}`));
  const series = 'kube_informers_reconciles_put_off{controller="secret",cache="configmaps",reason="FORBIDDEN"} 1';
  expect(await metrics.registry.metrics()).toContain(series);

  await user.grant(watching('configmaps'), { namespace: late });
  await expect.poll(() => seen.filter((line) => line.endsWith('in all'))).toContain('1 in all');
  expect(seen).not.toContain('0 in all');
  expect(await metrics.registry.metrics()).not.toContain(series);
});

test('a reconcile that takes the error of a look-up for an empty answer cannot act on that', async () => {
  const namespace = await freshNamespace();
  await admin.api(Secrets).create({ metadata: { name: 'in-use', namespace } });
  const nobody = await connectReal({ kubeConfig: (await userWith()).kubeConfig });
  const claims = quiet(factoryOn(nobody).informer(ConfigMaps, { namespace }));
  const outcomes = [];
  run(factoryOn(), Secrets, {
    namespace,
    async reconcile({ metadata }, { read, cluster }) {
      const found = await (async () => read(claims).list())().catch(() => []);
      if (found.length > 0) return;
      outcomes.push(
        await cluster
          .api(Secrets)
          .delete(metadata.name, { namespace })
          .catch((error) => error),
      );
    },
  });
  await expect
    .poll(() => outcomes[0])
    .toMatchObject({ code: 'NOT_SYNCED', message: expect.stringContaining('put off') });
  expect((await admin.api(Secrets).list({ namespace })).items).toHaveLength(1);
});

test('a plan is not gone when what it reads has a typo or leaves with its namespace, but is when that is deleted', async () => {
  const home = await freshNamespace();
  const { namespace, team } = await teamNamespace();
  const put = (json) =>
    configMaps.apply({ metadata: { name: 'settings', namespace }, data: { json } }, { fieldManager: 'test' });
  await put('1');
  await admin.api(Widgets).create({ metadata: { name: 'plan', namespace: home } });
  const informers = factoryOn();
  const maps = informers.informer(ConfigMaps, { namespaceSelector: { team }, fieldSelector: 'metadata.name=settings' });
  const parsed = quiet(derive(maps, ({ data }) => JSON.parse(data.json)));
  const plans = derive(informers.informer(Widgets, { namespace: home }), (_widget, read) =>
    read(parsed).get('settings', { namespace }),
  );
  const log = [];
  plans.on('delete', (_plan, { reason }) => log.push(reason));
  run(informers, plans, {
    reconcile: (plan) => void log.push(plan),
    onGone: (plan) => void log.push(`gone at ${plan}`),
  });

  const steps = [
    [() => {}, [1]],
    [() => put('{'), ['unknown']],
    [() => put('2'), [2]],
    [() => label(namespace, null), ['detached']],
    [() => label(namespace, team), [2]],
    [() => put('{'), ['unknown']],
    [() => configMaps.delete('settings', { namespace }), ['gone at 2']],
  ];
  const expected = [];
  for (const [step, heard] of steps) {
    await step();
    expected.push(...heard);
    await expect.poll(() => log).toEqual(expected);
    expect(plans.status.unknown).toBe(heard[0] === 'unknown' ? 1 : undefined);
  }
});

describe('"create a child unless there is one" makes one', () => {
  const createChild = (owner, namespace = owner.metadata.namespace) =>
    configMaps.create({ metadata: ownedBy(owner, { generateName: 'child-', namespace, labels: { child: '' } }) });

  test.each([
    ['a cache of a second factory that lags', (children) => [children, (read) => read(children).size]],
    [
      'a compute over two computes without names',
      (children, others) => {
        const sizes = [children, others].map((cache) => compute((read) => read(cache).size));
        const total = compute((read) => read(sizes[0]).value + read(sizes[1]).value);
        return [total, (read) => read(total).value];
      },
    ],
  ])('if it reads %s', async (_, build) => {
    const namespace = await freshNamespace();
    const informers = factoryOn();
    const children = factoryOn(await connectLagging()).informer(ConfigMaps, { namespace, labelSelector: 'child' });
    const [cache, count] = build(children, informers.informer(Secrets, { namespace }));
    await cache.synced();
    await admin.api(Widgets).create({ metadata: { name: 'a', namespace } });
    let isSettled = false;
    run(informers, Widgets, {
      namespace,
      async reconcile(widget, { read }) {
        isSettled = count(read) > 0;
        if (!isSettled) return createChild(widget).then(() => ({ requeueAfterMs: 0 }));
      },
    });
    await until('the child to be seen', () => isSettled);
    expect(await childrenIn(namespace)).toHaveLength(1);
  });

  test('if its owner is a Namespace whose label is taken off and put back', async () => {
    const { namespace, team } = await teamNamespace();
    const log = [];
    run(factoryOn(), Namespaces, {
      fieldSelector: { 'metadata.name': namespace },
      owns: [{ resource: ConfigMaps, namespaceSelector: { team } }],
      async reconcile(owner, { owned }) {
        const version = owner.metadata.resourceVersion;
        log.push(`${version} began`);
        if (owned(ConfigMaps).length === 0) await createChild(owner, namespace);
        else log.push(`${version} has its child`);
      },
    });
    await until('the child to be seen', () => log.some((line) => line.endsWith('has its child')));
    for (let round = 0; round < 3; round++) {
      const off = await label(namespace, null);
      await until('a reconcile without the label', () => log.includes(`${off.metadata.resourceVersion} began`));
      const on = await label(namespace, team);
      await until('a reconcile with it', () => log.includes(`${on.metadata.resourceVersion} has its child`));
    }
    expect(await childrenIn(namespace)).toHaveLength(1);
  });

  test('if its owner is cluster-scoped, and hears of a namespace that joins before owns does', async () => {
    const Zones = await freshResource({ kind: 'Zone', namespaced: false });
    const [namespace, team] = [await freshNamespace(), uniqueName('team')];
    await admin.api(Zones).create({ metadata: { name: 'zone' } });
    const members = factoryOn().informer(Namespaces, { labelSelector: { team } });
    const seen = [];
    run(factoryOn(await connectLagging()), Zones, {
      owns: [{ resource: ConfigMaps, namespaceSelector: { team } }],
      async reconcile(zone, { owned, read }) {
        const [homes, children] = [read(members).list(), owned(ConfigMaps)];
        if (homes.length > children.length) await createChild(zone, namespace);
        seen.push(`${children.length} in ${homes.length}`);
      },
    });
    const hasSeen = (line) => until(line, () => seen.splice(0).includes(line));
    await hasSeen('0 in 0');
    await label(namespace, team);
    await hasSeen('1 in 1');
    await label(namespace, null);
    await hasSeen('0 in 0');
    await label(namespace, team);
    await until('a child to be seen', () => seen.some((line) => /^[1-9] in 1/.test(line)));
    expect(await childrenIn(namespace)).toHaveLength(1);
  });

  test('if the transform of the owned kind throws, which holds up no other owner', async () => {
    const namespace = await freshNamespace();
    const create = (name) => admin.api(Widgets).create({ metadata: { name, namespace } });
    const transform = (child) => {
      if (child.metadata.ownerReferences?.[0].name === 'unlucky' && !child.data) throw new Error('no data');
      return child;
    };
    const [began, settled] = [[], new Set()];
    run(factoryOn(), Widgets, {
      namespace,
      owns: [{ resource: ConfigMaps, transform }],
      async reconcile(widget, { owned }) {
        began.push(widget.metadata.name);
        if (owned(ConfigMaps).length > 0) return void settled.add(widget.metadata.name);
        return createChild(widget).then(() => ({ requeueAfterMs: 0 }));
      },
    });
    await create('unlucky');
    await until('a second reconcile', () => began.length > 1);
    await create('lucky');
    await until('the other owner to settle', () => settled.has('lucky'));
    const children = await childrenIn(namespace);
    expect([children.length, settled.has('unlucky')]).toEqual([2, false]);
    for (const { metadata } of children) await configMaps.patch(metadata.name, { data: { a: '' } }, { namespace });
    await until('the first owner to settle', () => settled.has('unlucky'));
  });
});

test('onGone hears of every object of a selected namespace that is deleted', async () => {
  const { namespace, team } = await teamNamespace();
  const names = Array.from({ length: 100 }, (_, index) => `m${index}`);
  await Promise.all(names.map((name) => configMaps.create({ metadata: { name, namespace, labels: { team } } })));
  const informers = factoryOn();
  const maps = informers.informer(ConfigMaps, { namespaceSelector: { team }, labelSelector: { team } });
  const [reconciled, gone] = [new Set(), []];
  run(informers, ConfigMaps, {
    namespaceSelector: { team },
    labelSelector: { team },
    reconcile: ({ metadata }) => void reconciled.add(metadata.name),
    async onGone({ metadata }) {
      // The others wait in the queue meanwhile.
      while (namespace in maps.status.parts) await sleep(50);
      gone.push(metadata.name);
    },
  });
  await until('every object to be reconciled', () => reconciled.size === names.length);
  await admin.api(Namespaces).delete(namespace);
  await until('the namespace to go', () => gone.length > 0);
  await expect.poll(() => gone.toSorted()).toEqual(names.toSorted());
});

test('every owner is reconciled when the CRD of an optional kind arrives', async () => {
  const namespace = await freshNamespace();
  const [group, kind, plural] = [`${uniqueName('late')}.example.com`, 'Monitor', 'monitors'];
  const Monitors = defineResource({ group, version: 'v1', kind, plural, namespaced: true });
  await admin.api(Widgets).create({ metadata: { name: 'a', namespace } });
  const served = [];
  run(factoryOn(), Widgets, {
    namespace,
    owns: [{ resource: Monitors, optional: true }],
    reconcile: (_widget, { informer }) => void served.push(informer(Monitors).status.served),
  });
  await expect.poll(() => served).toEqual([false]);
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  const spec = { group, names: { kind, plural }, scope: 'Namespaced', versions };
  await controlPlane.installCrd({ metadata: { name: `${plural}.${group}` }, spec });
  await expect.poll(() => served).toEqual([false, true]);
});

test('an output that cannot be compared has changed', async () => {
  class Box {
    kind = 'box';
    #text;
    constructor(text) {
      this.#text = text;
    }
    [Symbol.iterator] = Box.letters;
    static *letters() {
      yield* this.#text;
    }
  }
  const namespace = await freshNamespace();
  const put = (text) =>
    configMaps.apply({ metadata: { name: 'a', namespace }, data: { text } }, { fieldManager: 'test' });
  const maps = factoryOn().informer(ConfigMaps, { namespace, fieldSelector: 'metadata.name=a' });
  const shapes = [
    (text) => new Box(text),
    (text) => new Set(text),
    (text) => new Map([...text].map((key) => [key, ''])),
  ];
  const caches = shapes.map((shape) => derive(maps, ({ data }) => ({ letters: shape(data.text) })));
  for (const text of ['ab', 'ba']) {
    await maps.caughtUp(await put(text));
    expect(caches.map((cache) => [...cache.get('a').letters].flat().join(''))).toEqual([text, text, text]);
  }
});
