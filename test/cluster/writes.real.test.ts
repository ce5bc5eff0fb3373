// What is written is what is stored, or else the write is refused.
import { ConfigMaps, Pods } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { connectReal, freshNamespace, freshResource } from '../support/real.js';

const [cluster, namespace, Widgets] = await Promise.all([connectReal(), freshNamespace(), freshResource()]);
const widgets = cluster.api(Widgets);
const pathOf = (name) => `/apis/${Widgets.apiVersion}/namespaces/${namespace}/widgets/${name}`;

/** Each way to write `value`, in the order that makes them work on one object. */
const writesOf = (name, value) => ({
  create: () => widgets.create({ metadata: { name, namespace }, create: value }),
  update: async () => widgets.update({ metadata: (await widgets.get(name, { namespace })).metadata, update: value }),
  apply: () => widgets.apply({ metadata: { name, namespace }, apply: value }),
  merge: () => widgets.patch(name, { merge: value }, { namespace }),
  json: () => widgets.patch(name, [{ op: 'add', path: '/json', value }], { namespace }),
  status: () => widgets.patchStatus(name, value, { namespace }),
});

describe('text', () => {
  it('is stored as it is by every verb, for every code point', async () => {
    // In pieces that an object has room for.
    for (let first = 0; first <= 0x10ffff; first += 0x30000) {
      const codePoints = Array.from({ length: 0x30000 }, (_, index) => first + index);
      const characters = codePoints.filter((code) => code <= 0x10ffff && (code < 0xd800 || code > 0xdfff));
      const value = { text: characters.map((code) => String.fromCodePoint(code)).join(''), 'a\u0085\u2028b': '' };
      for (const [verb, write] of Object.entries(writesOf('text', value))) {
        const stored = (await write())[verb];
        expect(JSON.stringify(stored) === JSON.stringify({ ...stored, ...value }), `${verb} from ${first}`).toBe(true);
        await widgets.patch('text', { [verb]: null }, { namespace });
      }
      await widgets.delete('text', { namespace });
    }
  });

  it('has half of a surrogate pair replaced alike by every verb, and is never taken for YAML', async () => {
    const plain = { escape: '\\ud800', '<<': { a: 'yes' }, small: 1e-7, large: 1e300 };
    for (const [verb, write] of Object.entries(writesOf('halves', { ...plain, half: 'a\ud800' }))) {
      expect((await write())[verb], verb).toEqual({ ...plain, half: 'a\ufffd' });
    }
  });
});

describe('a 64-bit integer', () => {
  it('keeps its digits as a bigint, by every verb', async () => {
    const value = { high: 2n ** 63n - 1n, low: -(2n ** 63n), odd: 9007199254740993n };
    for (const [verb, write] of Object.entries(writesOf('bigint', value))) {
      await write();
      expect(await cluster.request(pathOf('bigint'), { responseType: 'text' })).toContain(
        `"${verb}":{"high":9223372036854775807,"low":-9223372036854775808,"odd":9007199254740993}`,
      );
    }
  });

  it('is refused by its path if it was read as a number, and is left alone by a patch', async () => {
    const spec = { 'a.b': [Number.MAX_SAFE_INTEGER, 9007199254740993n] };
    const read = await widgets.create({ metadata: { name: 'rounded', namespace }, spec });
    await expect(widgets.update(read)).rejects.toThrow('Cannot write spec["a.b"][1]: ');
    await expect(widgets.apply(read)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' });
    await expect(widgets.patch('rounded', { a: 2n ** 63n }, { namespace })).rejects.toThrow('does not fit in 64 bits');
    await widgets.patch('rounded', { other: '9007199254740993' }, { namespace });
    expect(await cluster.request(pathOf('rounded'), { responseType: 'text' })).toContain(',9007199254740993]');
  });
});

describe('a collection', () => {
  const api = cluster.api(ConfigMaps);
  const fill = async (namespace) => {
    for (const name of 'abc') await api.create({ metadata: { name, namespace, labels: { letter: name } } });
  };
  const list = (options) => api.list({ labelSelector: 'letter', ...options });
  const names = ({ items }) => items.map(({ metadata }) => metadata.name).join('');

  it('is read up to a limit, and from there on, as it was at first', async () => {
    const namespace = await freshNamespace();
    await fill(namespace);
    const first = await list({ namespace, limit: 2 });
    await api.delete('c', { namespace });
    const rest = await list({ namespace, limit: 2000, continue: first.metadata.continue });
    expect([names(first), names(rest), rest.metadata.continue]).toEqual(['ab', 'c', undefined]);
  });

  it('is deleted by selector, in one namespace', async () => {
    const [here, there] = await Promise.all([freshNamespace(), freshNamespace()]);
    await Promise.all([fill(here), fill(there)]);
    await api.deleteCollection({ namespace: here, dryRun: true });
    await api.deleteCollection({
      namespace: here,
      labelSelector: 'letter in (a,b)',
      fieldSelector: 'metadata.name!=a',
    });
    expect([names(await list({ namespace: here })), names(await list({ namespace: there }))]).toEqual(['ac', 'abc']);
  });
});

it('a log is not taken for an object', async () => {
  await expect(cluster.api(Pods).get('web', { subresource: 'log' })).rejects.toThrow("responseType: 'text'");
});
