import { ConfigMaps, Deployments, followLogs, Jobs, Pods, ReplicaSets, type KubeObject } from 'kube-informers';
import { describe, expect, test } from 'vitest';
import { stage } from './stage.js';

const MIB = 1024 * 1024;
const template = { metadata: { labels: { app: 'x' } }, spec: { containers: [{ name: 'app', image: 'app' }] } };
const JOB = {
  metadata: { name: 'migrate' },
  spec: { template: { spec: { ...template.spec, restartPolicy: 'Never' } } },
};
const ownedBy = ({
  apiVersion,
  kind,
  metadata: { name, uid },
  spec,
}: KubeObject & { spec?: { selector?: { matchLabels?: object } } }) => ({
  metadata: {
    labels: spec?.selector?.matchLabels,
    ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
  },
});
const complete = (counts: object) => ({ status: { ...counts, conditions: [{ type: 'Complete', status: 'True' }] } });

describe('what is followed', () => {
  test.for([
    [true, 'from adopted'],
    [false, 'GAP'],
  ] as const)('a ReplicaSet that a Deployment has adopted, if it may be read: %s', async ([mayRead, entry]) => {
    const { follow, pod, server } = await stage();
    const spec = { selector: { matchLabels: template.metadata.labels }, template };
    const runSet = async (name: string, deployment: string) => {
      const owner = await server.direct.api(Deployments).create({ metadata: { name: deployment }, spec });
      const set = await server.direct.api(ReplicaSets).create({ metadata: { name, ...ownedBy(owner).metadata }, spec });
      const member = await pod(name, ownedBy(set));
      await member.start();
      member.write(`from ${name}\n`);
    };
    if (mayRead) await runSet('other', 'canary');
    else server.failNext(403, { resource: 'replicasets', times: Infinity });
    await runSet('adopted', 'web');
    await follow({}, Deployments).has(entry);
  });

  test('a pod that is yet to come, up to its end, and nothing stays open', async () => {
    const { follow, pod, server, clock } = await stage();
    const logs = follow();
    await clock.advance(0);
    const web = await pod();
    await web.start();
    web.write('one\n\nthree\r\n');
    await logs.has('one', '', 'three');
    web.write('last');
    await web.succeed();
    expect(await logs.ended).toEqual(['one', '', 'three', 'last']);
    const line = { type: 'line', namespace: 'default', pod: 'web', container: 'app', text: 'one', isPartial: false };
    expect(logs.entries[0]).toEqual({ ...line, time: clock.date().toISOString().replace('Z', '000000Z') });
    expect(logs.entries[3]).toMatchObject({ isPartial: true });
    await expect.poll(() => server.openWatches).toBe(0);
  });

  test('init containers first, and only the containers that are asked for', async () => {
    const { follow, pod, server, clock } = await stage();
    const web = await pod('web', { spec: { initContainers: [{ name: 'setup', image: 'app' }] } });
    await web.start('setup');
    web.write('prepared\n', 'setup');
    await web.exit('setup');
    await web.start();
    web.write('served\n');
    await web.succeed();
    server.failNext(500, { verb: 'get', resource: Pods });
    const logs = follow();
    await expect.poll(() => clock.advance(100).then(logs.texts)).toHaveLength(2);
    expect(await logs.ended).toEqual(['prepared', 'served']);
    expect(await follow({ containers: ['setup'] }).ended).toEqual(['prepared']);
    await expect(follow({ containers: ['ap'] }).ended).rejects.toThrow('has no container "ap". It has: setup, app');
  });

  test('each pod of a Job, until the Job has ended, with a gap for one that was never seen', async () => {
    const { follow, pod, server } = await stage();
    const jobs = server.direct.api(Jobs);
    const job = await jobs.create(JOB);
    const logs = follow({}, Jobs, 'migrate');
    const stranger = await pod('stranger', { metadata: { labels: ownedBy(job).metadata.labels } });
    await stranger.start();
    stranger.write('not ours\n');
    const expected = [];
    for (const name of ['first', 'second']) {
      const one = await pod(name, ownedBy(job));
      await one.start();
      one.write(`${name}\n`);
      await one.succeed();
      expected.push(name);
      await logs.has(...expected);
    }
    await jobs.patch('migrate', complete({ succeeded: 2 }), { subresource: 'status' });
    expect(await logs.ended).toEqual(['first', 'second']);

    await server.direct.api(Pods).delete('first', { gracePeriodSeconds: 0 });
    const late = follow({}, Jobs, 'migrate');
    expect(await late.ended).toEqual(['second', 'GAP']);
    expect(late.entries[1]).toMatchObject({ message: expect.stringContaining('Job default/migrate had 1 more pod') });
  });

  test("a Deployment's pods, until the promise in `until` settles", async () => {
    const { follow, server } = await stage();
    const spec = { replicas: 2, selector: { matchLabels: { app: 'x' } }, template };
    await server.direct.api(Deployments).create({ metadata: { name: 'web' }, spec });
    let fail!: (error: Error) => void;
    const logs = follow({ until: new Promise((_, reject) => (fail = reject)) }, Deployments);
    await server.playRollout('web');
    const { items } = await server.direct.api(Pods).list();
    for (const { metadata } of items) server.writeLog(metadata.name, 'up\n');
    await logs.has('up', 'up');
    server.writeLog(items[0]!.metadata.name, 'late\n');
    fail(new Error('the wait has failed'));
    expect(await logs.ended).toEqual(['up', 'up', 'late']);
  });

  test('a selector goes on to the pod that takes the name of another', async () => {
    const { follow, running, clock } = await stage();
    const logs = follow({}, Pods, {});
    const first = await running();
    first.write('old\n');
    await logs.has('old');
    await first.remove();
    await clock.advance(1000);
    (await running()).write('new\n');
    await logs.has('old', 'GAP', 'new');
  });

  test('a pod that is given with its uid, and is gone, is a gap', async () => {
    const { follow, running } = await stage();
    const web = await running();
    await web.remove();
    expect(await follow({}, Pods, web.created).ended).toEqual(['GAP']);
  });
});

describe('restarts', () => {
  test('each run is read once, through a back-off and without one', async () => {
    const { follow, running } = await stage();
    const web = await running();
    const logs = follow();
    web.write('same\n');
    await logs.has('same');
    web.write('crash');
    await web.start();
    web.write('same\n');
    await logs.has('same', 'crash', 'same');
    await web.backOff();
    await web.start();
    web.write('same\n');
    await web.succeed();
    expect(await logs.ended).toEqual(['same', 'crash', 'same', 'same']);
  });

  test('a late reader gets the previous run, and a gap for those before it', async () => {
    const { follow, pod } = await stage();
    const web = await pod();
    for (const run of [0, 1, 2]) await web.start().then(() => web.write(`run ${run}\n`));
    await web.succeed();
    expect(await follow().ended).toEqual(['GAP', 'run 1', 'run 2']);
    expect(await follow({ tailLines: 5 }).ended).toEqual(['run 2']);
  });

  test('a restart that the informer has not heard of yet loses nothing', async () => {
    const { follow, running, server, clock } = await stage();
    const web = await running();
    const logs = follow();
    web.write('one\n');
    await logs.has('one');
    for (const verb of ['watch', 'list'] as const) server.failNext(500, { verb, times: Infinity });
    server.dropConnections();
    web.write('two\n');
    await web.start();
    web.write('three\n');
    await clock.advance(1000);
    await logs.has('one', 'two');
    server.heal();
    await clock.advance(10_000);
    await logs.has('one', 'two', 'three');
  });
});

describe('faults', () => {
  test('equal lines are neither lost nor repeated when connections drop', async () => {
    const { follow, running, server, clock } = await stage();
    const web = await running();
    const logs = follow();
    for (let round = 1; round <= 4; round++) {
      web.write('same\nsa');
      await clock.advance(0);
      server.dropConnections();
      web.write('me\nsame\n');
      await clock.advance(3000);
      await logs.has(...Array<string>(round * 3).fill('same'));
    }
  });

  test('a rotation is a gap only if no stream was open', async () => {
    const { follow, running, server, clock } = await stage();
    const web = await running();
    const logs = follow();
    web.write('one\n');
    await logs.has('one');
    server.rotateLog('web');
    await clock.advance(30_000);
    web.write('two\n');
    await logs.has('one', 'two');
    server.dropConnections();
    web.write('lost\n');
    server.rotateLog('web');
    web.write('four\n');
    await clock.advance(1000);
    await logs.has('one', 'two', 'GAP', 'four');
  });

  test('a log that was rotated before the call begins with a gap, and one with pauses has none', async () => {
    const { follow, running, server, clock } = await stage();
    const web = await running();
    for (const text of ['one\n', 'two\n'])
      await clock.advance(text === 'one\n' ? 0 : 60_000).then(() => web.write(text));
    await follow().has('one', 'two');
    server.rotateLog('web');
    await web.succeed();
    expect(await follow().ended).toEqual(['GAP']);
    web.write('three\n');
    expect(await follow().ended).toEqual(['GAP', 'three']);
  });

  test('a pod that ends and is deleted at once is no gap, and one that is deleted unseen is', async () => {
    const { follow, running, server, clock } = await stage();
    const web = await running();
    const logs = follow();
    web.write('bye\n');
    await logs.has('bye');
    server.failNext(404, { verb: 'get', times: Infinity });
    await web.succeed();
    await clock.advance(0);
    await web.remove();
    expect(await logs.ended).toEqual(['bye']);
    server.heal();

    const next = await running();
    const cut = follow();
    next.write('one\n');
    await cut.has('one');
    server.dropConnections();
    next.write('lost\n');
    await next.succeed();
    await next.remove();
    await clock.advance(5000);
    expect(await cut.ended).toEqual(['one', 'GAP']);
  });

  test('a connection that falls silent is replaced, and a quiet stream is left alone', async () => {
    const { follow, running, server, clock, logRequests } = await stage();
    const web = await running();
    const logs = follow();
    web.write('one\n');
    await logs.has('one');
    await clock.advance(140_000);
    expect(logRequests().filter(({ query }) => query.follow === 'true')).toHaveLength(1);
    server.goSilent();
    web.write('two\n');
    server.heal();
    await clock.advance(200_000);
    await logs.has('one', 'two');
  });

  test.for(['node', 'server'])('`until` ends it with a gap, although the %s is out of reach', async (what) => {
    const { follow, running, server, clock } = await stage();
    const web = await running();
    let finish!: () => void;
    const logs = follow({ until: new Promise<void>((resolve) => (finish = resolve)) });
    web.write('one\n');
    await logs.has('one');
    server.failNext(500, { verb: what === 'node' ? 'get' : undefined, times: Infinity });
    server.dropConnections();
    await clock.advance(30_000);
    expect(logs.texts()).toEqual(['one']);
    finish();
    await clock.advance(20_000);
    await logs.has('one', 'GAP');
    await logs.ended;
  });

  test('a missing right is an error, but not a refusal that passes', async () => {
    const { follow, running, server, clock } = await stage();
    const web = await running();
    server.failNext(403, { verb: 'get', resource: Pods });
    const message = expect.stringContaining('get pods/log "web"');
    await expect(follow().ended).rejects.toMatchObject({ code: 'FORBIDDEN', message });

    const logs = follow();
    web.write('one\n');
    await logs.has('one');
    server.failNext(403, { verb: 'get', resource: Pods, times: 2 });
    server.dropConnections();
    web.write('two\n');
    await clock.advance(3000);
    await logs.has('one', 'two');
    server.failNext(403, { verb: 'get', resource: Pods, times: Infinity });
    server.dropConnections();
    await clock.advance(30_000);
    await expect(logs.ended).rejects.toMatchObject({ code: 'FORBIDDEN' });

    for (const verb of ['watch', 'list'] as const) server.failNext(403, { verb, times: Infinity });
    await expect(follow().ended).rejects.toThrow(/Cannot (list|watch) pods/);
  });
});

describe('lines and options', () => {
  test('a long line comes in pieces that split no character, and bad bytes are replaced', async () => {
    const { follow, running } = await stage();
    const web = await running();
    const long = '€'.repeat(MIB / 2);
    web.write(`${long}\n${'x'.repeat(MIB)}\n`);
    web.write(Buffer.from([0x61, 0xff, 0x00, 0x0a]));
    await web.succeed();
    const logs = follow();
    const [first, second, full, ...rest] = await logs.ended;
    expect([first! + second! === long, full!.length, rest]).toEqual([true, MIB, ['a\ufffd\0']]);
    expect(logs.entries.map((entry) => entry.type === 'line' && entry.isPartial)).toEqual([true, false, false, false]);
  });

  test('since and tailLines choose the beginning, which a lost connection does not move', async () => {
    const { follow, running, server, clock } = await stage();
    const web = await running();
    web.write('one\n');
    await clock.advance(500);
    web.write('two\nthree\n');
    const [since, two, none] = [follow({ since: clock.date() }), follow({ tailLines: 2 }), follow({ tailLines: 0 })];
    await Promise.all([since.has('two', 'three'), two.has('two', 'three'), clock.advance(0)]);
    server.dropConnections();
    web.write('four\n');
    await clock.advance(1000);
    await Promise.all([since.has('two', 'three', 'four'), two.has('two', 'three', 'four'), none.has('four')]);
  });

  test('the tail of a log that has long been empty has no gap', async () => {
    const { follow, running, clock } = await stage();
    const web = await running();
    await clock.advance(60_000);
    const logs = follow({ tailLines: 10 });
    await clock.advance(0);
    web.write('first\n');
    await logs.has('first');
  });

  test('a signal ends it, and closing the cluster fails it', async () => {
    const { follow, running, cluster } = await stage();
    (await running()).write('one\n');
    const stop = new AbortController();
    const [aborted, closed] = [follow({ signal: stop.signal }), follow()];
    await Promise.all([aborted.has('one'), closed.has('one')]);
    stop.abort();
    expect(await aborted.ended).toEqual(['one']);
    await cluster.close();
    await expect(closed.ended).rejects.toMatchObject({ code: 'STOPPED' });
  });

  test('bad arguments are refused at once', async () => {
    const { cluster } = await stage();
    expect(() => followLogs(cluster, ConfigMaps, 'a')).toThrow('A ConfigMap has no logs');
    expect(() => followLogs(cluster, Pods, 'a', { containers: [] })).toThrow('containers must be');
    expect(() => followLogs(cluster, Pods, 'a', { since: new Date(NaN) })).toThrow('since must be');
    expect(() => followLogs(cluster, Pods, 'a', { since: new Date(), tailLines: 1 })).toThrow('not both');
  });
});
