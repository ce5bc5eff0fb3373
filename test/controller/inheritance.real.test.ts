// What a child must not inherit: its owner's place in a set, or the fields that a person has given it.
import { ownedBy } from 'kube-informers/controller';
import { deploy } from 'kube-informers/manifests';
import { test } from 'vitest';
import { configMap, object } from '../manifests/fixtures.js';
import { freshResource } from '../support/real.js';
import { map, setUpOperator } from './declared-fixtures.js';
import type { Widget } from './fixtures.js';

const Widgets = await freshResource<Widget>();

test.concurrent(
  "a child with its owner's labels is not removed by a deploy of the controller's name",
  async (context) => {
    const { operate, ready, person, namespace, maps } = await setUpOperator(context, Widgets);
    const manifests = [object('Widget', 'w', { spec: {} }, Widgets.apiVersion), configMap('settings')];
    const make = () => deploy(person, manifests, { name: 'operator', namespace });
    await make();
    await operate({ reconcile: ({ metadata: { labels } }) => ({ children: [map('child', {}, { labels })] }) });
    await ready();
    const { uid } = (await maps.get('child')).metadata;
    context.expect((await make()).changes.map(({ action }) => action)).toEqual(['none', 'none']);
    context.expect((await maps.get('child')).metadata.uid).toBe(uid);
  },
);

test.concurrent("a child of version 0.1 loses the fields that are dropped, and keeps a person's", async (context) => {
  const { operate, ready, want, maps } = await setUpOperator(context, Widgets);
  const owner = await want({ children: [map('child', { kept: '1' })] });
  const old = { metadata: ownedBy(owner, { name: 'child' }), data: { kept: '1', dropped: '1' } };
  await maps.apply(old, { fieldManager: 'kube-informers' });
  await maps.apply({ metadata: { name: 'child' }, data: { theirs: '1' } }, { fieldManager: 'kubectl' });
  await operate();
  await ready();
  context.expect((await maps.get('child')).data).toEqual({ kept: '1', theirs: '1' });
});
