import { ClusterSet, ConfigMaps, Secrets, SharedInformerFactory } from 'kube-informers';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { onTestFinished } from 'vitest';

/** An embedded cluster that ends with the test. Each write resolves when its event has arrived. */
export async function startCluster(clock = new ManualClock(), options = {}) {
  const server = await startTestServer({ clock, namespaces: ['other'], ...options });
  onTestFinished(() => server.close());
  const cluster = await server.connect({ random: () => 0 });
  const settled = async (write) => (await Promise.all([write, write.then(() => clock.advance(0))]))[0];
  return {
    clock,
    server,
    cluster,
    informers: new SharedInformerFactory(cluster),
    /** Creates or replaces a ConfigMap. */
    put: (name, data = {}, metadata = {}) =>
      settled(server.direct.api(ConfigMaps).apply({ metadata: { name, ...metadata }, data })),
    remove: (name, namespace?) => settled(server.direct.api(ConfigMaps).delete(name, { namespace })),
    putSecret: (name, data = {}) => settled(server.direct.api(Secrets).apply({ metadata: { name }, data })),
    /** Refuses every request until `server.heal()`. */
    async fail(statusCode = 503, filter = {}) {
      server.failNext(statusCode, { times: Infinity, ...filter });
      server.dropConnections();
      await clock.advance(1000);
    },
    async heal() {
      server.heal();
      await clock.advance(60_000);
    },
  };
}

/** A cluster with two synced informers on its ConfigMaps: those with the label `role=owner`, and all the others. */
export async function startJoin(indexes = {}) {
  const world = await startCluster();
  const owners = quiet(world.informers.informer(ConfigMaps, { labelSelector: 'role=owner' }));
  const items = quiet(world.informers.informer(ConfigMaps, { labelSelector: 'role!=owner', indexes }));
  await Promise.all([owners.synced(), items.synced()]);
  const putOwner = (name, data = {}, { labels = {}, ...rest } = {}) =>
    world.put(name, data, { labels: { role: 'owner', ...labels }, ...rest });
  return { ...world, owners, items, putOwner };
}

/** The clusters `east` and `west` on one clock, and a set that is still empty. */
export async function startFleet() {
  const clock = new ManualClock();
  const [east, west] = await Promise.all([startCluster(clock), startCluster(clock)]);
  const clusters = new ClusterSet({ clock });
  onTestFinished(() => clusters.stop());
  return { clock, east, west, clusters };
}

/** Keeps a cache's errors from becoming process warnings. */
export const quiet = (cache) => cache.on('error', () => {});

/** What a cache says: events such as `add east/a 1`, states, and errors. `take()` gives the events since its last call. */
export function listen(cache, describe = (object) => JSON.stringify(object)) {
  const events = [];
  const states = [];
  const errors = [];
  const note = (type, object, { cluster, name }) =>
    events.push(`${type} ${cluster ? `${cluster}/` : ''}${name} ${describe(object)}`);
  cache
    .on('add', (object, key) => note('add', object, key))
    .on('update', (object, _previous, key) => note('update', object, key))
    .on('delete', (object, key) => note(key.detached ? 'detach' : 'delete', object, key))
    .on('status', ({ state }) => states.push(state))
    .on('error', (error) => errors.push(error));
  return { take: () => events.splice(0), states, errors };
}

export const nameOf = ({ metadata }) => metadata.name;
