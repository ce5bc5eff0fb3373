import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { replica } from '../../bench/data/pods.js';
import { protobufDecoder } from '../../src/client/codec/protobuf/decoder.js';
import { freezeDeep, stringifyJson } from '../../src/base/formats/index.js';
import { isDeeplyFrozen } from '../support/json.js';
import { encodeEvent, encodeList, encodeObject } from '../support/protobuf.js';

const decoder = protobufDecoder({ minor: 34, patch: 3 }, 1 << 20);
const pod = (index, state?) => JSON.parse(replica(index, state).json.toString());
const listOf = (objects) =>
  Buffer.concat(
    encodeList(
      objects[0],
      { resourceVersion: '7' },
      objects.map((object) => encodeObject(object)),
    ),
  );
const small = (rest = {}) => ({ kind: 'ConfigMap', apiVersion: 'v1', metadata: { name: 'a' }, ...rest });

async function* split(bytes, cuts = []) {
  const points = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  for (let i = 1; i < points.length; i++) yield bytes.subarray(points[i - 1], points[i]);
}

async function list(bytes, { cuts = [], using = decoder } = {}) {
  const items = [];
  await using.list(split(bytes, cuts), ({ value }) => items.push(value));
  return items;
}

async function watch(bytes, { cuts = [], cached = undefined } = {}) {
  const objects = [];
  for await (const { value } of decoder.events(split(bytes, cuts), { cached })) objects.push(value.object);
  return objects;
}

describe('the protobuf decoder', () => {
  it('gives the same list and the same events for any split of the bytes', async () => {
    const pods = [pod(0), pod(1), pod(10)];
    const [listed, added] = [listOf(pods), Buffer.concat(pods.map((object) => encodeEvent('ADDED', object)))];
    const property = fc.asyncProperty(fc.array(fc.oneof(fc.nat(40), fc.nat()), { size: 'large' }), async (cuts) => {
      expect(await list(listed, { cuts })).toEqual(pods);
      expect(await watch(added, { cuts })).toEqual(pods);
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it('shares what is equal with the item before, within managedFields too', async () => {
    const [first, second] = await list(listOf([pod(0), pod(1)]));
    const ownedMetadata = ({ metadata }) => metadata.managedFields[0].fieldsV1['f:metadata'];
    expect(second.spec.containers[0].env).toBe(first.spec.containers[0].env);
    expect(second.metadata.managedFields[0].fieldsV1).not.toEqual(first.metadata.managedFields[0].fieldsV1);
    expect(ownedMetadata(second)).toBe(ownedMetadata(first));
    expect(isDeeplyFrozen(second)).toBe(true);
  });

  it('shares what has not changed with the cached version, but not a part whose keys are in another order', async () => {
    const [before] = await list(listOf([pod(0)]));
    const { name, ...reordered } = before.metadata.ownerReferences[0];
    const held = freezeDeep({ ...before, metadata: { ...before.metadata, ownerReferences: [{ ...reordered, name }] } });
    const cached = (wanted) =>
      wanted.name === held.metadata.name && wanted.namespace === 'tenant-0' ? held : undefined;
    const [after] = await watch(encodeEvent('MODIFIED', pod(0, { restarts: 1 })), { cached });
    expect(after).toEqual(pod(0, { restarts: 1 }));
    expect(after.spec).toBe(before.spec);
    expect(after.metadata.managedFields[1].fieldsV1).toBe(before.metadata.managedFields[1].fieldsV1);
    expect(JSON.stringify(after.metadata.ownerReferences)).toBe(JSON.stringify(before.metadata.ownerReferences));
  });

  it.each([
    ['has a key more', '{"f:a":{},"f:b":{}}', '{"f:a":{},"f:b":{},"f:c":{}}'],
    ['has a key less', '{"f:a":{},"f:b":{}}', '{"f:a":{}}'],
    ['has another order', '{"f:a":{},"f:b":{}}', '{"f:b":{},"f:a":{}}'],
    ['has an escape where it had a backslash', String.raw`{"\\n":{}}`, String.raw`{"\n":{}}`],
    ['has a character where it had its bytes', '{"Ã©":{}}', '{"é":{}}'],
    ['was too deep for JSON.stringify', '{"f:a":'.repeat(9000) + '{}' + '}'.repeat(9000), '{}'],
  ])('reads the change of a managedFields that %s', async (_case, before, after) => {
    const withFields = (text) => small({ metadata: { name: 'a', managedFields: [{ fieldsV1: JSON.parse(text) }] } });
    const held = freezeDeep(withFields(before));
    const [changed] = await watch(encodeEvent('MODIFIED', withFields(after)), { cached: () => held });
    expect(stringifyJson(changed.metadata.managedFields[0].fieldsV1)).toBe(after);
  });

  it("writes a zero creationTimestamp as the server's version does", async () => {
    const metadataIn = async (minor) =>
      (await list(listOf([small()]), { using: protobufDecoder({ minor, patch: 0 }, 1000) }))[0].metadata;
    expect(await metadataIn(33)).toStrictEqual({ name: 'a', creationTimestamp: null });
    expect(await metadataIn(34)).toStrictEqual({ name: 'a' });
  });

  it('follows a patch release that changed what JSON leaves out', async () => {
    const job = { kind: 'Job', apiVersion: 'batch/v1', spec: { podFailurePolicy: { rules: [{ action: 'Ignore' }] } } };
    const ruleIn = async (patch) =>
      (await list(listOf([job]), { using: protobufDecoder({ minor: 29, patch }, 1000) }))[0].spec.podFailurePolicy
        .rules[0];
    expect(await ruleIn(4)).toStrictEqual({ action: 'Ignore', onExitCodes: null, onPodConditions: null });
    expect(await ruleIn(15)).toStrictEqual({ action: 'Ignore' });
  });

  it('refuses a text that is not UTF-8, without quoting it', async () => {
    const bytes = listOf([small({ data: { key: 'hunter2€' } })]);
    bytes[bytes.indexOf('€') + 2] = 0x20;
    await expect(list(bytes)).rejects.toMatchObject({ code: 'PROTOCOL', message: 'a text is not UTF-8' });
  });

  it('never takes a list or an event that is cut short for a whole one', async () => {
    const [listed, added] = [listOf([small(), small()]), encodeEvent('ADDED', small())];
    const refused = { code: 'PROTOCOL' };
    for (let end = 0; end < listed.length; end++)
      await expect(list(listed.subarray(0, end))).rejects.toMatchObject(refused);
    for (let end = 1; end < added.length; end++)
      await expect(watch(added.subarray(0, end))).rejects.toMatchObject(refused);
  });

  it('refuses a frame that claims to be past the limit, before any of it comes', async () => {
    await expect(watch(Buffer.from([0xff, 0xff, 0xff, 0xff]))).rejects.toMatchObject({ code: 'FRAME_TOO_LARGE' });
  });
});

it('loads the table only for an answer in protobuf', async () => {
  const loadTable = vi.fn((importOriginal) => importOriginal());
  vi.resetModules();
  vi.doMock('../../src/client/codec/protobuf/table.js', loadTable);
  const { lazyProtobufDecoder } = await import('../../src/client/codec/index.js');
  const lazy = lazyProtobufDecoder({ minor: 34, patch: 0 }, 1 << 20);
  expect(loadTable).not.toHaveBeenCalled();
  await list(listOf([pod(0)]), { using: lazy });
  expect(loadTable).toHaveBeenCalledOnce();
});

describe('corrupt protobuf', () => {
  const byte = fc.oneof(fc.constantFrom(0, 1, 0x0a, 0x12, 0x7f, 0x80, 0xff), fc.nat(255));
  const edit = fc.record({ at: fc.nat(), cut: fc.nat(2), bytes: fc.array(byte, { maxLength: 2 }) });
  const edited = (whole, { at, cut, bytes }) => {
    const start = at % whole.length;
    return Buffer.concat([whole.subarray(0, start), Buffer.from(bytes), whole.subarray(start + cut)]);
  };
  const outcome = (reading) =>
    reading.then(
      (objects) => objects.at(-1),
      (error) => error.code ?? error,
    );

  // Nothing can tell a changed letter from the server's own. But an object that is let through must be what its bytes say.
  it('is PROTOCOL, or else is read as it stands, whatever it is read beside', async () => {
    const [neighbour, original] = [pod(0), pod(1)];
    const [held] = await list(listOf([original]));
    const [whole, before] = [encodeObject(original), encodeEvent('ADDED', neighbour)];
    const counts = { refused: 0, read: 0 };
    const property = fc.asyncProperty(edit, async (change) => {
      const bytes = edited(whole, change);
      const event = encodeEvent('MODIFIED', original, bytes);
      const alone = await outcome(watch(event));
      const besideBytes = await outcome(watch(Buffer.concat([before, event])));
      const besideObject = await outcome(watch(event, { cached: () => held }));
      expect([besideBytes, besideObject].map((result) => JSON.stringify(result))).toEqual(
        Array(2).fill(JSON.stringify(alone)),
      );
      if (typeof alone === 'string' || alone instanceof Error) expect(alone).toBe('PROTOCOL');
      else expect(encodeObject(alone).toString('latin1')).toBe(bytes.toString('latin1'));
      counts[alone === 'PROTOCOL' ? 'refused' : 'read']++;
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
    expect(Math.min(counts.refused, counts.read)).toBeGreaterThan(100);
  });

  it('in the framing is refused, or leaves the number of objects as it was', async () => {
    const objects = [small(), small({ data: { a: 'b' } })];
    const bodies = [
      [list, listOf(objects)],
      [watch, Buffer.concat(objects.map((object) => encodeEvent('ADDED', object)))],
    ];
    const property = fc.asyncProperty(fc.constantFrom(...bodies), edit, async ([read, whole], change) => {
      const result = await read(edited(whole, change)).then(
        ({ length }) => length,
        (error) => error.code ?? error,
      );
      expect([2, 'PROTOCOL', 'FRAME_TOO_LARGE']).toContain(result);
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
