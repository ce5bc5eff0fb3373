import { gzipSync } from 'node:zlib';
import { ConfigMaps, connect, Events, Secrets, StatefulSets } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { encodeBody, encodeEvent, encodeList, encodeObject, PROTOBUF } from '../support/protobuf.js';
import { configMap, endOfList, line, names, record, reply, startRig, status } from '../support/rig.js';

const JSON_ONLY = 'application/json';
const BOTH = `${PROTOBUF},application/json`;
const IS_PROTOBUF = { 'content-type': PROTOBUF };
const UNKNOWN_FIELD = 99;

/** A rig whose server claims a version. Unless a test answers in its place, it answers JSON, as a proxy may. */
async function rigOf(gitVersion, options = {}) {
  const logged = [];
  const log = (_fields, message) => message.includes('protobuf') && logged.push(message);
  const rig = await startRig({
    logger: { debug: log, info: log, warn: log, error: log },
    ...options,
  });
  const claim = (version) => rig.answer('version', version ? reply(200, { gitVersion: version }) : reply(403));
  claim(gitVersion);
  const asked = () =>
    rig.requests.splice(0).map(({ kind, headers }) => (kind === 'version' ? kind : `${kind} ${headers.accept}`));
  async function observe(informerOptions?) {
    const observed = await rig.observe(informerOptions);
    await observed.informer.synced();
    await expect.poll(() => observed.informer.status.state).toBe('live');
    return observed;
  }
  return { ...rig, logged, claim, asked, observe };
}

const listOf = (version, ...items) =>
  reply(200, Buffer.concat(encodeList(ConfigMaps, { resourceVersion: version }, items)), IS_PROTOBUF);
const hang = () => {};
const holdProtobuf =
  (...frames) =>
  (response) =>
    response.writeHead(200, { 'content-type': `${PROTOBUF};stream=watch` }).write(Buffer.concat(frames));

describe('what a cache asks for', () => {
  it.each([
    ['v1.34.3', [`list ${BOTH}`, `watch ${BOTH}`]],
    ['v1.33.5-eks-113cf36', [`list ${BOTH}`, `watch ${BOTH}`]],
    ['v1.37.1', [`list ${BOTH}`, `watch ${BOTH}`]],
    ['v1.32.9+k3s1', [`stream ${BOTH}`]],
    ['v1.28.15', [`stream ${JSON_ONLY}`]],
    ['v1.99.0', [`list ${JSON_ONLY}`, `watch ${JSON_ONLY}`]],
    ['v1.34.0-alpha.2', [`stream ${JSON_ONLY}`]],
    [undefined, [`stream ${JSON_ONLY}`]],
  ])('of a server that says %s', async (version, expected) => {
    const rig = await rigOf(version);
    await rig.put('a');
    const { events, errors } = await rig.observe();
    expect(rig.asked()).toEqual(['version', ...expected]);
    expect([events, errors, rig.logged]).toEqual([['add a'], [], []]);
  });

  it.each([
    ['with wireFormat json', { wireFormat: 'json' }, {}, ['version', `list ${JSON_ONLY}`, `watch ${JSON_ONLY}`]],
    ['for one object', {}, { fieldSelector: { 'metadata.name': 'a' } }, [`stream ${JSON_ONLY}`]],
    ['for a transform', {}, { transform: (object) => object }, ['version', `list ${JSON_ONLY}`, `watch ${JSON_ONLY}`]],
  ])('%s', async (_case, clusterOptions, informerOptions, expected) => {
    const rig = await rigOf('v1.34.3', clusterOptions);
    await rig.observe(informerOptions);
    expect(rig.asked()).toEqual(expected);
  });

  it('is JSON for a kind outside the table, and a stream for Events, with one question for the version', async () => {
    const rig = await rigOf('v1.34.3');
    await rig.informers.informer(StatefulSets).synced();
    await expect.poll(() => rig.watches.size).toBe(1);
    await rig.informers.informer(Events).synced();
    expect(rig.asked()).toEqual(['version', `list ${JSON_ONLY}`, `watch ${JSON_ONLY}`, `stream ${BOTH}`]);
  });

  it('is a stream for a user who may watch but not list', async () => {
    const rig = await rigOf('v1.34.3');
    rig.answer('list', reply(403, encodeBody(status(403)), IS_PROTOBUF));
    const { errors } = await rig.observe();
    expect([rig.takeRequests(), errors]).toEqual([['version', 'list', 'stream'], []]);
  });

  it('follows an upgrade of the server', async () => {
    const rig = await rigOf('v1.34.3');
    await rig.observe();
    await rig.clock.advance(31_000);
    rig.claim('v1.99.0');
    rig.asked();
    for (const watch of rig.watches) watch.end(line('ERROR', status(410)));
    await expect.poll(async () => (await rig.clock.advance(100), rig.requests.length)).toBe(3);
    expect(rig.asked()).toEqual(['version', `list ${JSON_ONLY}`, `watch ${JSON_ONLY}`]);
  });

  it('is JSON after five seconds without an answer about the version', async () => {
    const rig = await rigOf('v1.34.3');
    rig.heal();
    rig.answer('version', hang);
    const informer = rig.informers.informer(ConfigMaps);
    await expect.poll(() => rig.requests.length).toBe(1);
    await rig.clock.advance(5_000);
    await informer.synced();
    expect(rig.asked()).toEqual(['version', `stream ${JSON_ONLY}`]);
  });

  it('is its next watch at once, while a question about the version is open', async () => {
    const rig = await rigOf('v1.34.3');
    await rig.observe();
    await rig.clock.advance(31_000);
    rig.asked();
    rig.answer('version', hang);
    rig.informers.informer(Secrets);
    await expect.poll(() => rig.requests.length).toBe(1);
    for (const watch of rig.watches) watch.end();
    await expect.poll(() => rig.requests.find(({ kind }) => kind === 'watch')?.headers.accept).toBe(BOTH);
  });

  it('does not outlive it', async () => {
    const rig = await rigOf('v1.34.3');
    let isOpen;
    rig.heal();
    rig.answer('version', (response) => ((isOpen = true), response.on('close', () => (isOpen = false))));
    rig.informers.informer(ConfigMaps);
    await expect.poll(() => isOpen).toBe(true);
    await rig.informers[Symbol.asyncDispose]();
    await expect.poll(() => isOpen).toBe(false);
  });

  it('does not suffer from another cache that stops while it asks for the version', async () => {
    const rig = await rigOf('v1.34.3');
    rig.heal();
    rig.answer('version', hang);
    rig.claim('v1.34.3');
    const first = rig.informers.informer(Secrets);
    await expect.poll(() => rig.requests.length).toBe(1);
    const second = rig.informers.informer(ConfigMaps);
    first.stop();
    await second.synced();
    expect(rig.asked()).toEqual(['version', 'version', `list ${BOTH}`, `watch ${BOTH}`]);
  });

  it('cannot be an unknown format', async () => {
    await expect(connect({ wireFormat: 'cbor' })).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
  });
});

describe('protobuf that cannot be read', () => {
  it.each([
    [
      'has an unknown field',
      listOf('9', encodeObject(configMap('gone', 1)), encodeObject(configMap('a', 2), UNKNOWN_FIELD)),
      'field 99 of ConfigMap is unknown',
    ],
    ['is labelled as JSON', reply(200, Buffer.concat(encodeList(ConfigMaps, {}, []))), 'is not JSON'],
  ])('is listed again as JSON, with one log line and no false event, if it %s', async (_case, answer, reason) => {
    const rig = await rigOf('v1.34.3');
    await rig.put('a', 'new');
    rig.answer('list', answer);
    const { events, errors } = await rig.observe();
    expect([events, errors]).toEqual([['add a=new'], []]);
    expect(rig.asked()).toEqual(['version', `list ${BOTH}`, `list ${JSON_ONLY}`, `watch ${JSON_ONLY}`]);
    expect(rig.logged).toEqual([expect.stringContaining(reason)]);

    await rig.observe({ labelSelector: 'other' });
    await rig.informers.informer(Secrets).synced();
    expect(rig.asked().slice(0, 3)).toEqual([`list ${JSON_ONLY}`, `watch ${JSON_ONLY}`, `list ${BOTH}`]);
  });

  it.each([
    ['v1.35.0', BOTH],
    ['v1.34.3', JSON_ONLY],
  ])('is tried again only on another version: 1.34.3, and then %s', async (version, accepted) => {
    const rig = await rigOf('v1.34.3');
    rig.answer('list', listOf('9', encodeObject(configMap('a', 2), UNKNOWN_FIELD)));
    await rig.observe();
    rig.claim(version);
    await rig.clock.advance(450_000);
    expect(rig.asked().at(-1)).toBe(`watch ${accepted}`);
  });

  it('is not blamed for a corrupt answer in JSON', async () => {
    const rig = await rigOf('v1.34.3');
    rig.answer('watch', reply(200, '{"type":"ADD\n'));
    const { codes } = record(rig.informers.informer(ConfigMaps));
    await rig.clock.advance(2000);
    expect([codes(), rig.logged, rig.asked()]).toEqual([
      ['PROTOCOL'],
      [],
      expect.not.arrayContaining([`watch ${JSON_ONLY}`]),
    ]);
  });

  it('in a streaming list starts that over', async () => {
    const rig = await rigOf('v1.32.0');
    await rig.put('a');
    const unknown = encodeEvent('ADDED', ConfigMaps, encodeObject(configMap('a', 2), UNKNOWN_FIELD));
    rig.answer('stream', holdProtobuf(encodeEvent('ADDED', configMap('gone', 1)), unknown));
    const { events, errors } = await rig.observe();
    expect([events, errors]).toEqual([['add a'], []]);
    expect(rig.asked()).toEqual(['version', `stream ${BOTH}`, `stream ${JSON_ONLY}`]);
  });

  it('in a watch is read again from the last event, while the cache stays live', async () => {
    const rig = await rigOf('v1.34.3');
    rig.answer('watch', holdProtobuf());
    const { informer, events, errors, states } = await rig.observe();
    const [first, second] = [await rig.put('a', '1'), await rig.put('b', '2')];
    rig.asked();
    const [watch] = rig.watches;
    watch.write(
      Buffer.concat([encodeEvent('ADDED', first), encodeEvent('ADDED', second, encodeObject(second, UNKNOWN_FIELD))]),
    );
    await expect.poll(() => events).toEqual(['add a=1', 'add b=2']);
    expect(rig.requests[0].query.resourceVersion).toBe(first.metadata.resourceVersion);
    expect(rig.asked()).toEqual([`watch ${JSON_ONLY}`]);
    expect([errors, states, informer.status.relists, rig.logged.length]).toEqual([[], ['live'], 0, 1]);
  });

  it('in a watch that catches up leaves the cache stale until the next one is open', async () => {
    const rig = await rigOf('v1.34.3');
    rig.answer('watch', holdProtobuf());
    const { informer } = await rig.observe();
    const missed = await rig.put('a');
    rig.answer('watch', holdProtobuf(encodeEvent('ADDED', missed, encodeObject(missed, UNKNOWN_FIELD))));
    rig.answer('watch', hang);
    rig.cut();
    await expect.poll(async () => (await rig.clock.advance(50), rig.logged.length)).toBe(1);
    await rig.clock.advance(500);
    expect([informer.status.state, informer.size]).toEqual(['stale', 0]);
  });
});

it('shares what an update in protobuf leaves alone with the cached object', async () => {
  const rig = await rigOf('v1.34.3');
  const data = { value: 'kept' };
  rig.answer('list', listOf('1', encodeObject(configMap('a', 1, { data }))));
  rig.answer('watch', holdProtobuf());
  const { informer, events } = await rig.observe();
  const [before] = informer.list();
  for (const watch of rig.watches) watch.write(encodeEvent('MODIFIED', configMap('a', 2, { data })));
  await expect.poll(() => events).toEqual(['add a=kept', 'update a=kept']);
  expect(informer.list()[0].data).toBe(before.data);
});

it.each([
  ['JSON', JSON_ONLY, line, endOfList(1)],
  [
    'protobuf',
    PROTOBUF,
    encodeEvent,
    encodeEvent('BOOKMARK', {
      ...ConfigMaps,
      metadata: { resourceVersion: '1', annotations: { 'k8s.io/initial-events-end': 'true' } },
    }),
  ],
])('reads each gzip member of a streaming list in %s as it comes', async (_format, type, encode, end) => {
  const rig = await rigOf('v1.32.0');
  rig.answer('stream', (response) => {
    response.writeHead(200, { 'content-type': type, 'content-encoding': 'gzip' });
    response.write(Buffer.concat([gzipSync(encode('ADDED', configMap('a', 1))), gzipSync(end)]));
  });
  const { informer } = await rig.observe();
  const [watch] = rig.watches;
  for (const [index, name] of ['b', 'c'].entries()) {
    const added = new Promise((resolve) => informer.on('add', (object) => object.metadata.name === name && resolve()));
    watch.write(gzipSync(encode('ADDED', configMap(name, 2 + index))));
    await added;
  }
  expect(names(informer.list())).toEqual(['a', 'b', 'c']);
  expect(rig.takeRequests()).toEqual(['version', 'stream']);
});
