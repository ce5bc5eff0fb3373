// Random graphs of derived caches over a set of clusters, under random writes and faults. After each step, and whenever
// a listener runs, every cache must equal what computing it afresh from the informers gives.
// For a longer search: MODEL_RUNS=500 MODEL_SEED=7 npx vitest run --project unit test/compose/model
import fc from 'fast-check';
import { compute, ConfigMaps, derive, groupBy, parseLabelSelector } from 'kube-informers';
import { expect, test } from 'vitest';
import { quiet, startFleet } from './fixtures.js';

const numRuns = Number(process.env.MODEL_RUNS ?? 15);
const seed = Number(process.env.MODEL_SEED ?? 1);

const name = fc.constantFrom('a', 'b', 'c');
const namespace = fc.constantFrom('default', 'other');
const cluster = fc.constantFrom('east', 'west');
const digit = fc.nat(3);
const selector = fc.constantFrom('n=1', 'n in (0,2)', 'n!=1', 'n,odd', '!odd', 'n>1');

/** `input` counts back from the newest cache. `when` makes a read depend on the object, so that inputs come and go. */
const reads = fc.record({
  input: fc.nat(4),
  when: fc.option(digit),
  how: fc.oneof(
    fc.record({ get: name, namespace, cluster }),
    fc.record({ list: fc.record({ namespace, cluster, labelSelector: selector }, { requiredKeys: [] }) }),
    fc.record({ byIndex: digit }),
    fc.constant({ size: true }),
  ),
});
const nodes = fc.record({
  type: fc.constantFrom('derive', 'derive', 'groupBy', 'compute'),
  source: fc.nat(4),
  reads: fc.array(reads, { maxLength: 3 }),
});
const steps = fc.oneof(
  { weight: 8, arbitrary: fc.record({ type: fc.constant('put'), cluster, name, namespace, n: digit, label: digit }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant('remove'), cluster, name, namespace }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constantFrom('fail', 'heal', 'heal', 'toggle'), cluster }) },
  { weight: 1, arbitrary: fc.record({ type: fc.constant('grow'), node: nodes }) },
);

const numberOf = (object) => (typeof object === 'number' ? object : Number(object.data.n));
const sum = (objects) => objects.reduce((total, object) => total + numberOf(object) + 1, 0);
const indexes = { n: (object) => String(numberOf(object) % 4) };
const groupsOf = (object) => ['a', 'b', 'c'].slice(0, numberOf(object) % 4);
const keyText = ({ cluster, namespace, name }) => `${cluster}/${namespace}/${name}`;

/** The function of every node. `read(index)` gives a reader of that node. It may throw, or give no output. */
function evaluate(node, own, read) {
  let total = own;
  for (const { input, when, how, isKeyed } of node.reads) {
    if (when !== null && when !== own % 4) continue;
    const reader = read(input);
    const { cluster, namespace } = how.list ?? how;
    const where = isKeyed ? { cluster, namespace } : {};
    if (how.get) total += sum([reader.get(how.get, where) ?? []].flat());
    else if (how.list) total += sum(reader.list({ ...where, labelSelector: how.list.labelSelector }));
    else total += how.size ? reader.size : sum(reader.byIndex('n', String(how.byIndex)));
  }
  if (total % 23 === 10) throw new Error('unlucky');
  return total % 7 === 6 ? undefined : total % 100;
}

/** What a row holds if its function has thrown, or has looked up a row that is not known. */
const UNKNOWN = Symbol('not known');

function objectsOf(rows) {
  if (rows.some(({ object }) => object === UNKNOWN)) throw new Error('not known');
  return rows.map(({ object }) => object);
}

/** The same look-ups by brute force, over rows of key, labels and object. */
function readerOf(rows) {
  const within = ({ cluster, namespace }) =>
    rows.filter(
      ({ key }) => (cluster ?? key.cluster) === key.cluster && (namespace ?? key.namespace) === key.namespace,
    );
  return {
    get size() {
      return objectsOf(rows).length;
    },
    get: (name, where) => objectsOf(within(where).filter(({ key }) => key.name === name))[0],
    list: ({ labelSelector = '', ...where }) =>
      objectsOf(within(where).filter(({ labels }) => parseLabelSelector(labelSelector).matches(labels))),
    byIndex: (_name, value) => objectsOf(rows).filter((object) => indexes.n(object) === value),
  };
}

function computeAfresh(graph, informerRows) {
  const all = [informerRows];
  for (const node of graph.slice(1)) {
    const source = all[node.source];
    const known = source.map(({ object }) => object).filter((object) => object !== UNKNOWN);
    node.lacksMembers = node.type === 'groupBy' && known.length < source.length;
    const members = (name) => known.filter((object) => groupsOf(object).includes(name));
    const jobs = {
      derive: () =>
        source.map(({ key, labels, object }) => ({
          key,
          labels,
          own: object === UNKNOWN ? UNKNOWN : numberOf(object),
        })),
      groupBy: () =>
        ['a', 'b', 'c'].flatMap((name) => (members(name).length ? { key: { name }, own: sum(members(name)) } : [])),
      compute: () => [{ key: { name: '' }, own: 0 }],
    }[node.type]();
    const outputOf = ({ own }) => {
      try {
        return own === UNKNOWN ? own : evaluate(node, own, (index) => readerOf(all[index]));
      } catch {
        return UNKNOWN;
      }
    };
    all.push(jobs.map((job) => ({ ...job, object: outputOf(job) })).filter(({ object }) => object !== undefined));
  }
  return all;
}

async function play(fleet, firstNodes, script) {
  const { clusters, clock } = fleet;
  for (const name of ['east', 'west']) if (!clusters.get(name)) clusters.add(name, fleet[name].cluster);
  using root = quiet(clusters.informer(ConfigMaps, { indexes }));
  const graph = [{ cache: root, isKeyed: true }];
  const problems = [];

  /** A cluster that has not synced holds up whatever reads it, and every such cache must then say that it is not live. */
  const hasSynced = () => Object.values(root.status.parts).every(({ state }) => state !== 'syncing');
  function check({ heardToo }) {
    const rows = clusters.names
      .filter((cluster) => root.status.parts[cluster].state !== 'syncing')
      .flatMap((cluster) =>
        root.list({ cluster }).map((object) => {
          const { name, namespace, labels } = object.metadata;
          return { key: { cluster, namespace, name }, labels, object };
        }),
      );
    const expected = computeAfresh(graph, rows);
    const isComplete = hasSynced() && !graph.some((node) => node.lacksMembers);
    for (const [index, { cache, heard }] of graph.entries()) {
      if (index === 0 || (cache.status.state !== 'live' && !isComplete)) continue;
      expect(graph[index].lacksMembers, `cache ${index} is live`).toBe(false);
      const known = expected[index].filter(({ object }) => object !== UNKNOWN);
      const wanted = new Map(known.map(({ key, object }) => [keyText(key), object]));
      expect(cache.status.unknown ?? 0, `the unknown keys of cache ${index}`).toBe(
        expected[index].length - known.length,
      );
      expect(cache.list().sort(), `cache ${index}`).toEqual([...wanted.values()].sort());
      if (heardToo) expect(heard, `the events of cache ${index}`).toEqual(wanted);
    }
  }

  function grow({ type, ...rest }) {
    const pick = (back) => graph.length - 1 - (back % graph.length);
    // A `compute` has no indexes.
    const usable = rest.reads.filter(({ input, how }) => !('byIndex' in how) || graph[pick(input)].type !== 'compute');
    const reads = usable.map((read) => ({
      ...read,
      input: pick(read.input),
      isKeyed: graph[pick(read.input)].isKeyed,
    }));
    const node = { type, source: pick(rest.source), reads, heard: new Map() };
    const run = (own, read) => evaluate(node, own, (index) => read(graph[index].cache));
    const source = graph[node.source];
    node.isKeyed = type === 'derive' && source.isKeyed;
    if (type === 'derive')
      node.cache = derive(source.cache, (object, read) => run(numberOf(object), read), { indexes });
    else if (type === 'compute') node.cache = compute((read) => run(0, read));
    else node.cache = groupBy(source.cache, groupsOf, (group, _name, read) => run(sum(group), read), { indexes });
    graph.push(node);

    const hear = (key, previous, next) => {
      expect([node.heard.get(keyText(key)), next === previous], 'a true history').toEqual([previous, false]);
      if (next === undefined) node.heard.delete(keyText(key));
      else node.heard.set(keyText(key), next);
      check({ heardToo: false });
    };
    node.cache
      .on('error', ({ cause }) => cause.message !== 'unlucky' && problems.push(cause))
      .on('add', (object, key) => hear(key, undefined, object))
      .on('update', (object, previous, key) => hear(key, previous, object))
      .on('delete', (object, key) => hear(key, object, undefined));
  }

  firstNodes.forEach(grow);
  for (const step of [...script, { type: 'heal', cluster: 'east' }, { type: 'heal', cluster: 'west' }]) {
    const world = fleet[step.cluster];
    if (step.type === 'grow') grow(step.node);
    else if (step.type === 'fail') await world.fail();
    else if (step.type === 'remove') await world.remove(step.name, step.namespace).catch(() => {});
    else if (step.type === 'toggle') void (clusters.remove(step.cluster) || clusters.add(step.cluster, world.cluster));
    else if (step.type === 'put') {
      const labels = { n: String(step.label), ...(step.label % 2 && { odd: '' }) };
      await world.put(step.name, { n: String(step.n) }, { namespace: step.namespace, labels });
    } else {
      // What was missed then arrives as one list.
      world.server.expireHistory();
      await world.heal();
    }
    await clock.advance(0);
    if (problems.length > 0) throw problems[0];
    check({ heardToo: true });
    const usesRoot = graph.filter((node) => node.source === 0 && node.type !== 'compute');
    if (root.status.state !== 'live') for (const { cache } of usesRoot) expect(cache.status.state).not.toBe('live');
  }
  if (graph.some((node) => node.lacksMembers)) return;
  expect(graph.map(({ cache }) => cache.status.state)).toEqual(graph.map(() => 'live'));
}

test('every derived cache equals what computing it afresh gives', { timeout: 120_000 + numRuns * 5000 }, async () => {
  const fleet = await startFleet();
  const graphs = fc.array(nodes, { minLength: 3, maxLength: 8 });
  const scripts = fc.array(steps, { minLength: 15, maxLength: 30 });
  // The clusters keep their objects from one run to the next, so most runs begin with a list that is not empty.
  const property = fc.asyncProperty(graphs, scripts, (graph, script) => play(fleet, graph, script));
  await fc.assert(property, { numRuns, seed, endOnFailure: true });
});
