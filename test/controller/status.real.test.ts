// What a reconcile returns as `status`, and what `readyCondition` makes of its end.
import { defineResource, Events, Secrets, Services, type Resource } from 'kube-informers';
import { findCondition, TerminalError, type Condition } from 'kube-informers/controller';
import { describe, test } from 'vitest';
import { uniqueName } from '../support/access.js';
import { controlPlane, freshResource } from '../support/real.js';
import { until } from '../support/until.js';
import { setUpOperator } from './declared-fixtures.js';
import { aborted, gate, type Widget } from './fixtures.js';

const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const keyed = {
  type: 'array',
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': ['type'],
  items: { ...anything, required: ['type'], properties: { type: { type: 'string' } } },
};

const counts = { type: 'object', additionalProperties: { type: 'integer' } };

async function kindWith(properties: object, subresources: object = { status: {} }): Promise<Resource<Widget>> {
  const [group, kind, plural] = [`${uniqueName('test')}.example.com`, 'Widget', 'widgets'];
  const openAPIV3Schema = { type: 'object', properties: { spec: anything, status: { ...anything, properties } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema }, subresources }];
  await controlPlane.installCrd({
    metadata: { name: `${plural}.${group}` },
    spec: { group, names: { kind, plural }, scope: 'Namespaced', versions },
  });
  return defineResource<Widget>({ group, version: 'v1', kind, plural, namespaced: true });
}

const [Widgets, Keyed] = await Promise.all([
  freshResource<Widget>(),
  kindWith({ conditions: keyed, items: keyed, counts }),
]);
const condition = (type: string) => ({ type, status: 'True', reason: 'Because' });
const typesIn = ({ status }: Widget) => (status?.conditions as Condition[] | undefined)?.map(({ type }) => type).sort();

describe.concurrent.for([
  ['one value', Widgets],
  ['keyed', Keyed],
] as const)('where conditions are %s', ([, Kind]) => {
  test.for([false, true])(
    "what is left out goes, and others' stays (trimmed cache: %s)",
    async (isTrimmed, context) => {
      const { operate, want, ready, widgets } = await setUpOperator(context, Kind);
      const nested = { kept: 1, dropped: 1 };
      await want({ status: { dropped: 1, nested, items: [], conditions: [condition('Kept'), condition('Dropped')] } });
      const { again } = await operate({ dropManagedFields: isTrimmed });
      const { lastTransitionTime } = await ready();
      context.expect(await again()).toEqual(isTrimmed ? ['GET'] : []);
      const conditions = [...((await widgets.get('w')).status?.conditions as object[]), condition('Theirs')];
      await widgets.patchStatus('w', { theirs: 1, nested: { theirs: 1 }, conditions });

      await want({ status: { nested: { kept: 1 }, items: [], conditions: [condition('Kept')] } });
      await ready();
      await context.expect
        .poll(async () => (await widgets.get('w')).status)
        .toEqual({
          theirs: 1,
          nested: { kept: 1, theirs: 1 },
          items: [],
          observedGeneration: 2,
          conditions: context.expect.anything(),
        });
      const widget = await widgets.get('w');
      context.expect(typesIn(widget)).toEqual(['Kept', 'Ready', 'Theirs']);
      context.expect(findCondition(widget, 'Ready')).toMatchObject({ lastTransitionTime });
      context.expect(findCondition(widget, 'Kept')).toMatchObject({ observedGeneration: 2 });
      context.expect((await again()).filter((method) => method !== 'GET')).toEqual([]);
    },
  );

  test('what was said before a restart goes too, down to nothing', async (context) => {
    const { operate, want, ready, widgets } = await setUpOperator(context, Kind);
    await want({ status: { a: { b: 1 }, conditions: [condition('Dropped')] } });
    const first = await operate();
    await ready();
    await first.stop();
    const { again, seen } = await operate({ readyCondition: false, reconcile: () => ({ status: {} }) });
    context.expect([await again(), seen.errors]).toEqual([[], []]);
    context.expect((await widgets.get('w')).status ?? {}).toEqual({});
  });

  test('a condition that is set during the reconcile stays', async (context) => {
    const { operate, want, ready, widgets } = await setUpOperator(context, Kind);
    const { open, opened } = gate();
    await want({});
    const { seen } = await operate({ reconcile: () => opened });
    await until('the reconcile', () => seen.reconciles > 0);
    await widgets.patchStatus('w', { conditions: [condition('Theirs')] });
    open();
    await ready();
    context.expect([typesIn(await widgets.get('w')), seen.errors]).toEqual([['Ready', 'Theirs'], []]);
  });
});

describe.concurrent('a status', () => {
  test('that differs each time causes no reconcile, while an edit by hand does', async (context) => {
    const { operate, want, ready, widgets } = await setUpOperator(context, Widgets);
    await want({});
    let count = 0;
    const { again } = await operate({ reconcile: () => ({ status: { count: ++count, at: new Date() } }) });
    await ready();
    for (let round = 0; round < 5; round++) context.expect(await again()).toEqual(['PATCH']);
    context.expect(count).toBe(6);
    await widgets.patchStatus('w', { count: 0 });
    await context.expect.poll(() => widgets.get('w')).toMatchObject({ status: { count: 7 } });
  });

  test('may empty a map and a keyed list', async (context) => {
    const { operate, want, widgets } = await setUpOperator(context, Keyed);
    await want({});
    let status: Record<string, unknown> = { counts: { a: 1 }, items: [{ type: 'a' }] };
    const { again, seen } = await operate({ readyCondition: false, reconcile: () => ({ status }) });
    await again();
    status = { counts: {}, items: [] };
    await again();
    context.expect([(await widgets.get('w')).status, await again(), seen.errors]).toEqual([status, [], []]);
  });

  test('is written for a built-in kind too', async (context) => {
    const { operate, person } = await setUpOperator(context, Services as Resource as Resource<Widget>);
    const services = person.api(Services);
    await services.create({ metadata: { name: 'w' }, spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } });
    const status = { loadBalancer: { ingress: [{ hostname: 'example.com' }] } };
    const { again } = await operate({ readyCondition: false, reconcile: () => ({ status }) });
    context.expect(await again()).toEqual([]);
    context.expect((await services.get('w')).status).toEqual(status);
  });

  test('needs the subresource', async (context) => {
    const { operate, want } = await setUpOperator(context, await kindWith({}, {}));
    await want({});
    const { seen } = await operate();
    await context.expect.poll(() => seen.errors[0]?.message).toContain('has no status subresource');
  });
});

describe.concurrent('readyCondition', () => {
  test('tells what was thrown, keeps the rest of the status, and posts one Warning', async (context) => {
    const { operate, want, ready, widgets, person, namespace } = await setUpOperator(context, Keyed);
    await want({ status: { url: 'a', conditions: [condition('Kept')] } });
    const reconcile = ({ spec }: Widget) => (spec?.status ? spec : Promise.reject(new Error('the database is down')));
    const { seen } = await operate({ reconcile });
    await ready();
    await want({ broken: true });
    context.expect(await ready('ReconcileFailed')).toMatchObject({ status: 'False', message: 'the database is down' });
    const widget = await widgets.get('w');
    context
      .expect([widget.status, typesIn(widget)])
      .toMatchObject([{ url: 'a', observedGeneration: 2 }, ['Kept', 'Ready']]);
    await until('some retries', () => seen.errors.length > 4);
    await context.expect
      .poll(async () => (await person.api(Events).list({ namespace })).items)
      .toMatchObject([{ type: 'Warning', reason: 'ReconcileFailed', message: 'the database is down', count: 1 }]);
  });

  test('tells of a deadline', async (context) => {
    const { operate, want, ready } = await setUpOperator(context, Widgets);
    await want({});
    await operate({ timeoutMs: 20, reconcile: (_widget, { signal }) => aborted(signal) });
    context.expect((await ready('ReconcileFailed')).message).toContain('did not finish');
  });

  test.for(['parse', 'terminal', 'refused child'])("holds no Secret's data: %s", async (how, context) => {
    const { operate, want, ready, person, namespace } = await setUpOperator(context, Widgets);
    await person.api(Secrets).create({ metadata: { name: 's' }, stringData: { password: 'hunter2!' } });
    await want({});
    await operate({
      async reconcile(_widget, { cluster }) {
        const password = atob((await cluster.api(Secrets).get('s')).data!.password!);
        if (how === 'parse') JSON.parse(password);
        if (how === 'terminal') throw new TerminalError(`${password} is too short`);
        return { children: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'm', labels: { password } } }] };
      },
    });
    const { message } = await ready('ReconcileFailed');
    context.expect(message).toContain('withheld');
    context.expect(message).not.toContain('hunter2');
    const events = () => person.api(Events).list({ namespace });
    await context.expect.poll(events).toMatchObject({ items: [{ message }] });
  });
});
