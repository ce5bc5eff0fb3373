// A stray has a controller's finalizer, and no longer matches its selectors.
import { Namespaces, type Cluster } from 'kube-informers';
import { shardOf, type ControllerOptions } from 'kube-informers/controller';
import { test, type TestContext } from 'vitest';
import { uniqueName } from '../support/access.js';
import { freshResource, userWith } from '../support/real.js';
import { until } from '../support/until.js';
import { gate, type Widget } from './fixtures.js';
import { setUp } from './real-fixtures.js';

const Widgets = await freshResource<Widget>();
const FINALIZER = 'example.com/tidy';
type Selectors = Partial<ControllerOptions<Widget>>;

async function setUpInstances(context: TestContext) {
  const rig = await setUp(context);
  const widgets = rig.person.api(Widgets);
  const [reconciled, cleaned] = [new Set<string>(), [] as string[]];
  /** The object's class is both a label and an annotation. */
  const classed = (value: string | null) => ({ labels: { class: value }, annotations: { class: value } });
  return {
    ...rig,
    widgets,
    cleaned,
    start: (instance: string, selectors: Selectors, cleaning?: Promise<void>, as?: { kubeConfig: string }) =>
      rig.run(
        Widgets,
        {
          ...selectors,
          reconcile: ({ metadata }) => reconciled.add(`${instance} ${metadata.name}`),
          finalizer: {
            name: FINALIZER,
            cleanup: ({ metadata, spec }) => (
              cleaned.push(`${instance} ${metadata.name} ${String(spec?.disk)}`),
              cleaning
            ),
          },
        },
        as,
      ),
    create: (name: string, value?: string, finalizers?: string[]) =>
      widgets.create({ metadata: { name, finalizers, ...(value && (classed(value) as object)) }, spec: { disk: 1 } }),
    setClass: (name: string, value: string | null) => widgets.patch(name, { metadata: classed(value) }),
    reconciledBy: (instance: string, name: string) => until('a reconcile', () => reconciled.has(`${instance} ${name}`)),
    gone: (name: string) =>
      until(`${name} to go`, () =>
        widgets.get(name).then(
          () => false,
          () => true,
        ),
      ),
  };
}

const byLabel = (value: string): Selectors => ({ labelSelector: `class=${value}` });
const byFilter = (value: string): Selectors => ({ filter: ({ metadata }) => metadata.annotations?.class === value });
const WAYS = { label: byLabel, filter: byFilter };
const ways = ['label', 'filter'] as const;

test.concurrent.for(ways)(
  'leaving by %s destroys nothing, and the deletion is cleaned up, also after a restart',
  async (way, context) => {
    const { start, create, setClass, reconciledBy, widgets, cleaned, gone } = await setUpInstances(context);
    const first = await start('a', WAYS[way]('a'));
    for (const name of ['running', 'stopped', 'kept']) await create(name, 'a').then(() => reconciledBy('a', name));
    await Promise.all([setClass('running', 'none'), setClass('kept', null)]);
    await widgets.delete('running');
    await gone('running');
    await first.stop();
    await setClass('stopped', null);
    await widgets.delete('stopped');
    const second = await start('a', WAYS[way]('a'));
    await gone('stopped');
    context.expect([cleaned, first.errors, second.errors]).toEqual([['a running 1', 'a stopped 1'], [], []]);
    context.expect((await widgets.get('kept')).metadata.finalizers).toEqual([FINALIZER]);
  },
);

test.concurrent.for(ways)('what another instance has taken on by %s is left to it', async (way, context) => {
  const { start, create, setClass, reconciledBy, widgets, cleaned, gone } = await setUpInstances(context);
  const slow = gate();
  await Promise.all([start('a', WAYS[way]('a')), start('b', WAYS[way]('b'), slow.opened)]);
  for (const name of ['moved', 'witness']) await create(name, 'a').then(() => reconciledBy('a', name));
  await setClass('moved', 'b');
  await reconciledBy('b', 'moved');
  await widgets.delete('moved');
  await until('the cleanup to begin', () => cleaned.length);
  // It would be dealt with after `moved`, if that were taken for a stray.
  await setClass('witness', null);
  await widgets.delete('witness');
  await until('the witness', () => cleaned.includes('a witness 1'));
  slow.open();
  await gone('moved');
  context.expect(new Set(cleaned.filter((entry) => entry.includes('moved')))).toEqual(new Set(['b moved 1']));
});

test.concurrent('an instance that is down keeps its objects, and so does another shard', async (context) => {
  const { start, create, setClass, reconciledBy, widgets, cleaned, gone, namespace } = await setUpInstances(context);
  const names = Array.from({ length: 40 }, (_, index) => `w${index}`);
  const inShard = (index: number) => names.filter((name) => shardOf({ name, namespace }, 2) === index);
  const [[mine, moved], [other]] = [inShard(0), inShard(1)] as [[string, string], [string]];
  const instances = [await start('a', byLabel('a')), await start('b', byLabel('b'))];
  for (const name of [moved, other, mine]) await create(name, 'a').then(() => reconciledBy('a', name));
  await setClass(moved, 'b').then(() => reconciledBy('b', moved));
  await Promise.all(instances.map(({ stop }) => stop()));
  await start('a', { ...byLabel('a'), shard: { index: 0, count: 2 } });
  for (const name of [moved, other, mine]) await setClass(name, null).then(() => widgets.delete(name));
  await gone(mine);
  context.expect(cleaned).toEqual([`a ${mine} 1`]);
});

test.concurrent(
  'of the objects that 0.1 held, those that are selected or have lost the label are cleaned up',
  async (context) => {
    const { start, create, reconciledBy, widgets, cleaned, gone } = await setUpInstances(context);
    await create('foreign', 'b', [FINALIZER]).then(() => widgets.delete('foreign'));
    await create('left', undefined, [FINALIZER]).then(() => widgets.delete('left'));
    await create('selected', 'a', [FINALIZER]);
    await start('a', {
      ...byLabel('a'),
      transform: ({ metadata: { name }, spec }) => ({ metadata: { name }, spec }) as Widget,
    });
    await reconciledBy('a', 'selected');
    context.expect((await widgets.get('selected')).metadata.annotations).toEqual({
      class: 'a',
      'held-by.example.com/tidy': 'widget, labels class=a',
    });
    await widgets.delete('selected');
    await Promise.all([gone('selected'), gone('left')]);
    context.expect(cleaned.sort()).toEqual(['a left 1', 'a selected 1']);
  },
);

test.concurrent('two instances that both select an object do not take it from each other for ever', async (context) => {
  const { start, create, reconciledBy, widgets } = await setUpInstances(context);
  await Promise.all([start('a', byLabel('a')), start('b', { labelSelector: 'class' })]);
  await create('both', 'a');
  await Promise.all([reconciledBy('a', 'both'), reconciledBy('b', 'both')]);
  const versions: unknown[] = [];
  await until(
    'the object to come to rest',
    async () => {
      versions.unshift((await widgets.get('both')).metadata.resourceVersion);
      return versions[0] === versions[10];
    },
    20_000,
  );
  context.expect(new Set(versions).size).toBeLessThan(5);
});

const label = (cluster: Cluster, key: string, value: string | null) =>
  cluster.api(Namespaces).patch(cluster.namespace, { metadata: { labels: { [key]: value } } });

test.concurrent('an object whose namespace has stopped matching is cleaned up', async (context) => {
  const { start, create, reconciledBy, widgets, cleaned, gone, person } = await setUpInstances(context);
  const key = uniqueName('tenant');
  await label(person, key, '');
  const { stop } = await start('a', { namespaceSelector: key });
  await create('w').then(() => reconciledBy('a', 'w'));
  await stop();
  await label(person, key, null);
  await widgets.delete('w');
  await start('a', { namespaceSelector: key });
  await gone('w');
  context.expect(cleaned).toEqual(['a w 1']);
});

test.concurrent('with rights only in the namespaces that match, it finds the strays there', async (context) => {
  const { start, create, setClass, reconciledBy, widgets, gone, person, namespace } = await setUpInstances(context);
  const key = uniqueName('tenant');
  await label(person, key, '');
  const user = await userWith([{ resources: ['namespaces'], verbs: ['list', 'watch'] }]);
  const verbs = ['get', 'list', 'watch', 'patch'];
  await user.grant([{ apiGroups: [Widgets.group], resources: ['widgets'], verbs }], { namespace });
  const { errors } = await start('a', { ...byLabel('a'), namespaceSelector: key }, undefined, {
    kubeConfig: user.kubeConfig,
  });
  await create('w', 'a').then(() => reconciledBy('a', 'w'));
  await setClass('w', null).then(() => widgets.delete('w'));
  await gone('w');
  context.expect(errors).toEqual([]);
});

test.concurrent('with rights to one name, it looks for no stray of another', async (context) => {
  const { start, create, setClass, reconciledBy, widgets, gone, namespace } = await setUpInstances(context);
  const verbs = ['get', 'list', 'watch', 'patch'];
  const rule = { apiGroups: [Widgets.group], resources: ['widgets'], resourceNames: ['w'], verbs };
  const { kubeConfig } = await userWith([rule], { namespace });
  const { errors } = await start('a', { ...byLabel('a'), fieldSelector: 'metadata.name=w' }, undefined, { kubeConfig });
  await create('w', 'a').then(() => reconciledBy('a', 'w'));
  await setClass('w', null).then(() => widgets.delete('w'));
  await gone('w');
  context.expect(errors).toEqual([]);
});
