import { getEventListeners } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ClusterSet, compute, ConfigMaps, derive, groupBy, Secrets } from 'kube-informers';
import { observeEvents, observeObject } from 'kube-informers/rxjs';
import { ManualClock } from 'kube-informers/testing';
import { describe, expect, it } from 'vitest';
import { listen, nameOf, quiet, startCluster, startFleet } from './fixtures.js';

const valueOf = ({ data }) => data.n;

describe('a ClusterSet', () => {
  it('keeps equal names apart, and follows clusters as they come and go', async () => {
    const { clusters, east, west } = await startFleet();
    await east.put('a', { n: '1' });
    await west.put('a', { n: '2' });
    const everywhere = clusters.add('east', east.cluster).informer(ConfigMaps, { indexes: { n: valueOf } });
    const { take, states } = listen(everywhere, valueOf);
    await everywhere.synced();
    clusters.add('west', west.cluster);
    expect(() => everywhere.get('a', { cluster: 'west' })).toThrow(expect.objectContaining({ code: 'NOT_SYNCED' }));
    await everywhere.synced();
    expect([everywhere.size, valueOf(everywhere.get('a', { cluster: 'west' }))]).toEqual([2, '2']);
    expect([everywhere.list({ cluster: 'east' }), everywhere.byIndex('n', '2')].flat().map(valueOf)).toEqual([
      '1',
      '2',
    ]);

    const events = everywhere.events();
    expect([clusters.remove('east'), clusters.remove('east'), clusters.names]).toEqual([true, false, ['west']]);
    await west.remove('a');
    expect(take()).toEqual(['add east/a 1', 'add west/a 2', 'detach east/a 1', 'delete west/a 2']);
    expect([states, east.server.openWatches]).toEqual([['live', 'stale', 'live'], 0]);
    const [, , third] = [await events.next(), await events.next(), await events.next()];
    expect(third.value).toMatchObject({ type: 'DELETED', cluster: 'east', detached: true });
    await east.cluster.api(ConfigMaps).get('a');
  });

  it.each([
    ['refuses', (server) => server.failNext(403, { times: Infinity })],
    ['is silent', (server) => server.goSilent()],
  ])('is not held up by a cluster that %s, and says which it is', async (_, harm) => {
    const { clusters, east, west, clock } = await startFleet();
    harm(east.server);
    const everywhere = clusters.add('east', east.cluster).add('west', west.cluster).informer(ConfigMaps);
    const { take } = listen(derive(quiet(everywhere), valueOf));
    await west.put('a', { n: '1' });
    expect(take()).toEqual(['add west/a "1"']);
    expect(everywhere.status).toMatchObject({
      state: 'stale',
      lastError: { message: expect.stringContaining('cluster "east"') },
      parts: { east: { state: 'syncing' }, west: { state: 'live' } },
    });
    await clock.advance(120_000);
    await everywhere.synced();
    await east.heal();
    await clock.advance(60_000);
    expect(everywhere.status.state).toBe('live');
  });

  it('rejects synced() only if no cluster can sync', async () => {
    const { clusters, east } = await startFleet();
    await east.fail(403);
    const synced = quiet(clusters.add('east', east.cluster).informer(ConfigMaps)).synced();
    await expect(synced).rejects.toMatchObject({ code: 'FORBIDDEN', message: expect.stringContaining('"east"') });
  });

  it('is stale while it holds a cluster that was closed', async () => {
    const { clusters, east, west } = await startFleet();
    await east.put('a');
    clusters.add('east', east.cluster).add('west', west.cluster);
    const everywhere = clusters.informer(ConfigMaps, { indexes: { name: nameOf } });
    await everywhere.synced();
    await east.cluster.close();
    expect(everywhere.byIndex('name', 'a')).toHaveLength(1);
    using onlyClosed = new ClusterSet().add('east', east.cluster);
    await expect(onlyClosed.informer(ConfigMaps).synced()).rejects.toMatchObject({ code: 'STOPPED' });
    expect(everywhere.status).toMatchObject({ state: 'stale', lastError: { code: 'STOPPED' } });
    clusters.remove('east');
    expect(everywhere.status.state).toBe('live');
  });

  it("lets a derived cache read its object's own cluster, and wait for that cluster alone", async () => {
    const { clusters, east, west, clock } = await startFleet();
    for (const cluster of [east, west]) await cluster.put('a');
    await west.putSecret('a');
    await west.fail(403, { resource: Secrets });
    clusters.add('east', east.cluster).add('west', west.cluster);
    const secrets = quiet(clusters.informer(Secrets));
    const derived = derive(clusters.informer(ConfigMaps), ({ metadata }, read) => !!read(secrets).get('a', metadata));
    const { take } = listen(derived);
    await clock.advance(0);
    expect([take(), derived.status.state]).toEqual([['add east/a false'], 'stale']);
    expect(() => derived.get('a', { cluster: 'west' })).toThrow(expect.objectContaining({ code: 'NOT_SYNCED' }));
    await west.heal();
    clusters.remove('east');
    expect(take()).toEqual(['add west/a true', 'detach east/a false']);
  });

  it('says detached of what leaves with a cluster, whatever was read for it, and of nothing else', async () => {
    const { clusters, east, west } = await startFleet();
    for (const cluster of [east, west]) await cluster.put('a');
    clusters.add('east', east.cluster).add('west', west.cluster);
    await west.putSecret('a');
    const [configMaps, secrets] = [clusters.informer(ConfigMaps), clusters.informer(Secrets)];
    const derived = derive(configMaps, (_object, read) => !!read(secrets).get('a'));
    const isOff = (read) => read(secrets).get('off', { cluster: 'east' });
    const groups = groupBy(configMaps, nameOf, (group, _name, read) => (isOff(read) ? undefined : group.length));
    await Promise.all([secrets.synced(), groups.synced()]);
    const heard = [listen(derived), listen(groups)];
    for (const { take } of heard) take();
    clusters.remove('west');
    await east.putSecret('off');
    expect(heard.map(({ take }) => take())).toEqual([['detach west/a true'], ['update a 1', 'delete a 1']]);
  });

  it('runs a function again when the cluster that it has asked for joins', async () => {
    const { clusters, west } = await startFleet();
    await west.put('a');
    const everywhere = clusters.informer(ConfigMaps);
    const found = compute((read) => !!read(everywhere).get('a', { cluster: 'west' }));
    clusters.add('west', west.cluster);
    await everywhere.synced();
    expect(found.value).toBe(true);
  });

  it('gives nothing of a silent cluster to a computation or an observable, and does not hold up the others', async () => {
    const { clusters, east, west, clock } = await startFleet();
    await east.put('a');
    west.server.goSilent();
    const everywhere = quiet(clusters.add('east', east.cluster).add('west', west.cluster).informer(ConfigMaps));
    const inWest = compute((read) => read(everywhere).list({ cluster: 'west' }).length);
    const further = compute((read) => `${read(inWest).value}`);
    const seen = [];
    observeEvents(everywhere).subscribe(({ cluster }) => seen.push(cluster));
    observeObject(everywhere, 'a', { cluster: 'west' }).subscribe((object) => seen.push(object ?? 'absent'));
    await clock.advance(0);
    expect(() => further.value).toThrow(expect.objectContaining({ code: 'NOT_SYNCED' }));
    expect(seen).toEqual(['east']);
    await west.heal();
    await clock.advance(120_000);
    expect([further.value, seen]).toEqual(['0', ['east', 'absent']]);
  });

  it('shares one watch for each cluster, and waits for a write in the cluster that it names', async () => {
    const { clusters, east } = await startFleet();
    clusters.add('east', east.cluster).informer(ConfigMaps);
    const everywhere = clusters.informer(ConfigMaps);
    const written = await east.cluster.api(ConfigMaps).create({ metadata: { name: 'a' } });
    await everywhere.caughtUp(written, { cluster: 'east' });
    expect([east.server.openWatches, clusters.caches()]).toMatchObject([1, [{ cluster: 'east', size: 1 }]]);
    await expect(everywhere.caughtUp(written)).rejects.toThrow('cluster must be the name of a cluster in the set');
  });

  it('refuses a name twice, a look-up without a cluster, and a cluster where there is none', async () => {
    const { clusters, east, west } = await startFleet();
    expect(() => clusters.add('east', east.cluster).add('east', west.cluster)).toThrow('already has a cluster "east"');
    expect(() => clusters.informer(ConfigMaps).get('a')).toThrow('get(name, { cluster })');
    expect(() => east.informers.informer(ConfigMaps).get('a', { cluster: 'west' })).toThrow('Unknown option "cluster"');
  });

  it('stops its informers without a word of their objects, and closes no cluster', async () => {
    const { clusters, east } = await startFleet();
    await east.put('a', { n: '1' });
    const everywhere = clusters.add('east', east.cluster).informer(ConfigMaps);
    const { take, states } = listen(everywhere, valueOf);
    await everywhere.synced();
    clusters.stop();
    await east.put('b');
    expect([take(), states, east.server.openWatches]).toEqual([['add east/a 1'], ['live', 'stopped'], 0]);
    expect([clusters.informer(ConfigMaps).status.state, east.cluster.signal.aborted]).toEqual(['stopped', false]);
  });

  it('holds 100 clusters, and 1,000 rounds of adding and removing one leave nothing behind', async () => {
    setFlagsFromString('--expose-gc');
    const collectGarbage = runInNewContext('gc');
    const clock = new ManualClock();
    const [guest, ...others] = await Promise.all(Array.from({ length: 101 }, () => startCluster(clock)));
    await Promise.all(
      [guest, ...others].map(({ server }) => server.direct.api(ConfigMaps).create({ metadata: { name: 'a' } })),
    );
    using clusters = new ClusterSet({ clock });
    others.forEach(({ cluster }, index) => clusters.add(`cluster-${index}`, cluster));
    const everywhere = clusters.informer(ConfigMaps, { indexes: { name: ({ metadata }) => metadata.name } });
    const derived = derive(everywhere, (_object, read) => read(everywhere).get('a').metadata.uid);
    await derived.synced();
    expect(new Set(derived.list()).size).toBe(100);

    await clock.advance(0);
    const timers = clock.pendingTimers;
    const visited = [];
    for (let round = 0; round < 1000; round++) {
      clusters.add(`guest-${round}`, guest.cluster);
      await derived.synced();
      visited.push(new WeakRef(everywhere.get('a', { cluster: `guest-${round}` })));
      clusters.remove(`guest-${round}`);
    }
    await clock.advance(0);
    expect([derived.size, guest.server.openWatches, clock.pendingTimers]).toEqual([100, 0, timers]);
    expect(getEventListeners(guest.cluster.signal, 'abort')).toEqual([]);
    expect(guest.server.openConnections).toBeLessThan(3);
    collectGarbage();
    // The last round or two may still be in a variable of some finished function.
    expect(visited.filter((object) => object.deref()).length).toBeLessThan(3);
  }, 180_000);
});
