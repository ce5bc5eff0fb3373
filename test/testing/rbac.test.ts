import { ConfigMaps, Deployments, Pods, Secrets, SharedInformerFactory } from 'kube-informers';
import { ownedBy } from 'kube-informers/controller';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { deployment, named } from './contract/fixtures.js';
import { operateOneWidget, Widgets } from './operator.js';

const rule = (group: string, resources: string, verbs: string) => ({
  apiGroups: [group],
  resources: resources.split(' '),
  verbs: verbs.split(' '),
});

test("an operator's rules cover a bad day, and leave out what the test did itself", async () => {
  await using server = await startTestServer({ resources: [Widgets] });
  await operateOneWidget(server);
  expect(server.rbacRules()).toEqual([
    rule('', 'configmaps', 'list watch create patch'),
    rule('', 'events', 'create patch'),
    rule('coordination.k8s.io', 'leases', 'get create update'),
    rule('example.com', 'widgets', 'get list watch patch'),
    rule('example.com', 'widgets/finalizers', 'update'),
    rule('example.com', 'widgets/status', 'patch'),
  ]);
});

test('an informer asks for nothing more through silence, lost connections and lost history', async () => {
  const clock = new ManualClock();
  await using server = await startTestServer({ clock });
  const informer = new SharedInformerFactory(await server.connect()).informer(Pods).on('error', () => {});
  await informer.synced();
  const onAGoodDay = server.rbacRules();
  for (const fault of ['goSilent', 'expireHistory', 'dropConnections'] as const) {
    server[fault]();
    await clock.advance(100_000);
    server.heal();
  }
  await clock.advance(400_000);
  expect(informer.status.state).toBe('live');
  expect(server.requests({ verb: 'list' })).not.toEqual([]);
  expect([onAGoodDay, server.rbacRules()]).toEqual([[rule('', 'pods', 'list watch')], onAGoodDay]);
});

test('refused requests count, discovery does not, and resources with the same verbs share a rule', async () => {
  await using server = await startTestServer();
  const cluster = await server.connect();
  await cluster.resolve('deploy');
  await cluster.request('/version');
  expect(server.rbacRules()).toEqual([]);
  server.failNext(403);
  await Promise.allSettled([cluster.api(Secrets).get('a'), cluster.api(Pods).get('a'), cluster.request('/metrics')]);
  expect(server.rbacRules()).toEqual([
    rule('', 'pods secrets', 'get'),
    { nonResourceURLs: ['/metrics'], verbs: ['get'] },
  ]);
});

test("an owner's finalizers are needed by whoever sets the reference, and by nobody else", async () => {
  await using server = await startTestServer();
  const owner = await server.direct.api(Deployments).create(deployment('web'));
  const child = { metadata: ownedBy(owner, { name: 'child' }) };
  await server.direct.api(ConfigMaps).create(child);
  await server.direct.api(ConfigMaps).create(named('stray'));
  const configMaps = (await server.connect()).api(ConfigMaps);

  await configMaps.patch('child', { data: { a: '1' } });
  expect(server.rbacRules()).toEqual([rule('', 'configmaps', 'patch')]);
  await configMaps.apply(child, { fieldManager: 'test' });
  const finalizers = rule('apps', 'deployments/finalizers', 'update');
  expect(server.rbacRules()).toEqual([rule('', 'configmaps', 'get create patch'), finalizers]);
  await configMaps.patch('stray', { metadata: ownedBy(owner, {}) });
  expect(server.rbacRules()).toEqual([rule('', 'configmaps', 'get create patch delete'), finalizers]);
});

test('acting as another user needs the right to impersonate, and none of theirs', async () => {
  await using server = await startTestServer();
  const ada = (await server.connect()).as('ada', { groups: ['staff'], extra: { 'example.com/scope': ['view'] } });
  await ada.api(Secrets).list();
  expect(server.rbacRules()).toEqual([
    rule('', 'groups users', 'impersonate'),
    rule('authentication.k8s.io', 'userextras/example.com/scope', 'impersonate'),
  ]);
});
