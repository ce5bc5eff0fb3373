// Holds the table and the decoder to a real server's JSON. The objects are made from the server's own OpenAPI schema.
// Validation would refuse most of them, so they go straight into etcd, which is why this has a control plane of its own.
import { connect, SharedInformerFactory } from 'kube-informers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { collectionRequest, toCollection } from '../../src/client/cluster/index.js';
import { KINDS } from '../../src/client/codec/protobuf/coverage.js';
import { startControlPlane } from '../support/control-plane.js';
import { isDeeplyFrozen } from '../support/json.js';
import { PROTOBUF } from '../support/protobuf.js';

const ETCD_FOLDERS = { nodes: 'minions', services: 'services/specs', endpoints: 'services/endpoints' };
const LABELS = { filled: 'yes' };

let server, cluster, jsonCluster;
const logged = [];
beforeAll(async () => {
  server = await startControlPlane();
  const log = (_fields, message) => message.includes('protobuf') && logged.push(message);
  cluster = await connect({ kubeConfig: server.kubeConfig, logger: { debug: log, info: log, warn: log, error: log } });
  jsonCluster = await connect({ kubeConfig: server.kubeConfig, wireFormat: 'json' });
});
afterAll(async () => {
  await cluster?.close();
  await jsonCluster?.close();
  await server?.stop();
});

/** For each type, its zero and then other values. */
const VALUES = {
  string: ['', 'text', 'é😀 <&> "\\\n\u2028\ufffd', '\ufeffx'.repeat(70)],
  boolean: [false, true],
  int32: [0, 1, -1, 300, 2 ** 31 - 1, -(2 ** 31)],
  int64: [0, 1, -1, 2 ** 40, 'BIG9007199254740993', 'BIG9223372036854775807', 'BIG-9223372036854775807'],
  byte: ['', 'AP8Q', 'c2VjcmV0IQ=='],
  Quantity: ['0', '100m', '1.5Gi', '1e3', '-2'],
  IntOrString: [0, 8080, -1, 'http', '', '25%'],
  Time: [null, '2026-03-04T05:06:07Z', '1970-01-01T00:00:00Z', '0099-12-31T23:59:59+02:00'],
  MicroTime: [null, '2026-03-04T05:06:07.000089Z', '1969-12-31T23:59:59.999999Z', '2026-03-04T05:06:07.000000Z'],
  FieldsV1: [{}, { 'f:a': { '.': {}, 'k:{"name":"<é>"}': {} } }, { 'f:a': { '.': {} }, 'f:b': {} }],
};
const MAP_KEYS = ['b', 'a', '10', '9', '__proto__', 'É', ''];

/** A way to fill a schema: which fields are there, and which value each gets. */
function filler(variant: number) {
  let state = variant;
  const random = (below: number) => (state = (state * 48_271) % 0x7fff_ffff) % below;
  const nonZero = (values) => values[1 + random(values.length - 1)];
  if (variant === 1) return { has: () => true, count: () => 2, pick: nonZero };
  if (variant === 2) return { has: () => true, count: () => 1, pick: (values) => values[0] };
  if (variant === 3) return { has: (isStruct) => isStruct, count: () => 1, pick: (values) => values[0] };
  if (variant === 4) return { has: () => false };
  return { has: () => random(4) > 0, count: () => 1 + random(3), pick: (values) => values[random(values.length)] };
}
const VARIANTS = [1, 2, 3, 4, 5, 6, 7, 8];

function fill(schemas, schema, way) {
  const name = (schema.allOf?.[0] ?? schema).$ref?.split('/').at(-1);
  const values = VALUES[name?.split('.').at(-1) ?? schema.format ?? schema.type];
  if (values) return way.pick(values);
  if (name) return fill(schemas, schemas[name], way);
  if (schema.items) return Array.from({ length: way.count() }, () => fill(schemas, schema.items, way));
  if (schema.additionalProperties) {
    const keys = MAP_KEYS.slice(0, 3 * way.count() - 2);
    return Object.fromEntries(keys.map((key) => [key, fill(schemas, schema.additionalProperties, way)]));
  }
  const holdsStructs = (field) => Boolean(field.allOf ?? field.$ref ?? (field.items && holdsStructs(field.items)));
  const fields = Object.entries(schema.properties ?? {}).filter(([, field]) => way.has(holdsStructs(field)));
  return Object.fromEntries(fields.map(([key, field]) => [key, fill(schemas, field, way)]));
}

const documents = new Map();
/** Stores one object for each variant. With `shift`, each name gets another variant than before. */
async function storeVariants({ apiVersion, group, version, kind, plural, namespaced }, shift = 0) {
  const path = `/openapi/v3/${group ? 'apis' : 'api'}/${apiVersion}`;
  if (!documents.has(path)) documents.set(path, await server.request('GET', path));
  const { schemas } = documents.get(path).components;
  const schema = schemas[`io.k8s.api.${group.split('.')[0] || 'core'}.${version}.${kind}`];
  for (const [index, variant] of VARIANTS.entries()) {
    const object = fill(schemas, schema, filler(variant));
    const name = `object-${(index + shift) % VARIANTS.length}`;
    const namespace = namespaced ? 'filled' : undefined;
    const labels = { ...object.metadata?.labels, ...LABELS };
    const metadata = { ...object.metadata, name, namespace, labels, uid: name, resourceVersion: undefined };
    const json = JSON.stringify({ ...object, apiVersion, kind, metadata }).replace(/"BIG(-?\d+)"/g, '$1');
    await server.store([ETCD_FOLDERS[plural] ?? plural, namespace ?? [], name].flat().join('/'), json);
  }
}

const byName = (objects) => objects.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
/** One line for each value, so that a failure shows which. Unlike `toEqual`, this sees the order of keys. */
const print = (objects) => JSON.stringify(byName(objects), null, 1);

const types = Object.keys(KINDS)
  .map((type) => type.split(' '))
  .filter(([, kind]) => kind !== 'Status' && kind !== 'PartialObjectMetadata');

test.each(types)("%s %s is the server's JSON, when listed, added and changed", async (apiVersion, kind) => {
  const resource = await cluster.resolve({ apiVersion, kind });
  const query = { labelSelector: LABELS };
  const request = collectionRequest('list', { ...toCollection(resource, query), mayFreeze: true }, {});
  expect(await cluster.client.call(request, undefined, async (_body, { mediaType }) => mediaType)).toBe(PROTOBUF);

  // The server fills in some fields for a list, and not for a watch. So each is compared with the same read as JSON.
  await using protobuf = new SharedInformerFactory(cluster);
  await using json = new SharedInformerFactory(jsonCluster);
  async function openBoth(options) {
    const both = [protobuf.informer(resource, options), json.informer(resource, options)];
    await Promise.all(both.map((informer) => informer.synced()));
    return both;
  }
  function expectSame([read, expected]) {
    expect(read.list()).toHaveLength(VARIANTS.length);
    expect(print(read.list())).toBe(print(expected.list()));
    expect(read.list().every(isDeeplyFrozen)).toBe(true);
  }

  const watched = await openBoth(query);
  const versions = (objects) => byName(objects).map(({ metadata }) => metadata.resourceVersion);
  for (const shift of [0, 1]) {
    await storeVariants(resource, shift);
    const stored = versions((await cluster.api(resource).list(query)).items);
    await expect.poll(() => watched.map((one) => versions(one.list())), { interval: 5 }).toEqual([stored, stored]);
    expectSame(watched);
  }
  expectSame(await openBoth({ labelSelector: 'filled' }));
  expectSame(await openBoth({ ...query, metadataOnly: true }));
  expect(logged).toEqual([]);
});

// A server stores protobuf, which the objects above were not. Only through that do empty and absent become the same.
test.each([
  ['endpointslices', { addressType: 'IPv4', endpoints: [], ports: [] }],
  ['secrets', { data: { empty: '', absent: null } }],
])("%s that were written with empty values are the server's JSON", async (plural, content) => {
  const resource = await cluster.resolve(plural);
  const query = { namespace: 'default' };
  await cluster.api(resource).create({ metadata: { name: 'empty', ...query }, ...content });
  await using informers = new SharedInformerFactory(cluster);
  const informer = informers.informer(resource, { ...query, fieldSelector: 'metadata.name!=kubernetes' });
  await informer.synced();
  await expect.poll(() => informer.list()).toHaveLength(1);
  expect(print(informer.list())).toBe(print([await jsonCluster.api(resource).get('empty', query)]));
  expect(logged).toEqual([]);
});

test.each([false, true])('an expired watch says so in protobuf, with metadataOnly %s', async (metadataOnly) => {
  // Events have no watch cache, so a compaction is enough.
  await server.compact();
  const collection = { ...toCollection(await cluster.resolve('events'), { metadataOnly }), mayFreeze: true };
  using watch = await cluster.client.watch(
    collectionRequest('watch', collection, { watch: true, resourceVersion: '1' }),
    undefined,
    (frame) => frame,
  );
  const { value: frame } = await watch[Symbol.asyncIterator]().next();
  expect(frame).toMatchObject({ isShared: true, value: { type: 'ERROR', object: { code: 410, reason: 'Expired' } } });
});

test('a refusal in protobuf keeps its reason and its message', async () => {
  await using nobody = await connect({ kubeConfig: server.kubeConfig, context: 'nobody' });
  const resource = await cluster.resolve('pods');
  const request = collectionRequest('list', { ...toCollection(resource, {}), mayFreeze: true }, {});
  await expect(nobody.client.list(request, undefined, () => {})).rejects.toMatchObject({
    reason: 'Forbidden',
    message: expect.stringContaining('User "nobody" cannot list resource "pods"'),
  });
});
