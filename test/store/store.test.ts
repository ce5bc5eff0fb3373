import fc from 'fast-check';
import { Store } from 'kube-informers';
import { describe, expect, it, vi } from 'vitest';

const thing = (name, namespace, rest = {}, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Thing',
  metadata: { name, namespace, labels },
  ...rest,
});
const names = (objects) => objects.map(({ metadata }) => metadata.name).sort();

describe('Store', () => {
  it('keys objects by namespace and name', () => {
    const store = new Store();
    for (const object of [thing('a', 'one'), thing('a', 'two'), thing('a', undefined), thing('a', 'one', { v: 2 })]) {
      store.set(object);
    }
    expect(store.size).toBe(3);
    expect(store.get('a', { namespace: 'one' })).toMatchObject({ v: 2 });
    expect(store.get('a')?.metadata.namespace).toBeUndefined();
    expect([store.delete('a', { namespace: 'two' }), store.delete('a', { namespace: 'two' })]).toEqual([true, false]);
    expect(store.list({ namespace: 'two' })).toEqual([]);
    expect(store.size).toBe(2);
  });

  it('lists by namespace and label', () => {
    const store = new Store();
    store.set(thing('a', 'one', {}, { tier: 'web' }));
    store.set(thing('b', 'one'));
    store.set(thing('c', 'two', {}, { tier: 'web' }));
    expect(names(store.list({ labelSelector: { tier: 'web' } }))).toEqual(['a', 'c']);
    expect(names(store.list({ namespace: 'one', labelSelector: 'tier!=web' }))).toEqual(['b']);
  });

  it('keeps every index equal to a scan, whether its function gives no, one or several values', () => {
    const word = fc.constantFrom('a', 'b', '', '__proto__', 'constructor');
    const tags = fc.oneof(fc.constant(undefined), word, fc.array(fc.option(word)));
    const writes = fc.array(fc.record({ name: fc.constantFrom('x', 'y', '__proto__'), tags, remove: fc.boolean() }));
    const property = fc.property(writes, word, (steps, value) => {
      const store = new Store({ indexes: { ['__proto__']: (object) => object.tags } });
      for (const { name, tags, remove } of steps) {
        if (remove) store.delete(name, { namespace: 'ns' });
        else store.set(thing(name, 'ns', { tags }));
      }
      const scanned = store.list().filter((object) => [object.tags].flat().includes(value));
      expect(names(store.byIndex('__proto__', value))).toEqual(names(scanned));
    });
    fc.assert(property, { seed: 1 });
  });

  it('leaves no ghost behind an index function that answers differently each time', () => {
    let calls = 0;
    const store = new Store({ indexes: { call: () => String(calls++) } });
    store.set(thing('a', 'ns'));
    store.delete('a', { namespace: 'ns' });
    expect(store.byIndex('call', '0')).toEqual([]);
  });

  it('reports an index function that throws or gives a number, and still stores the object', async () => {
    const onError = vi.fn();
    const store = new Store({ indexes: { port: (object) => object.spec.port }, onError });
    store.set(thing('a', 'ns'));
    store.set(thing('b', 'ns', { spec: { port: 80 } }));
    await Promise.resolve();
    expect(store.size).toBe(2);
    expect(onError.mock.calls.map(([{ code, key }]) => [code, key])).toEqual([
      ['CALLBACK_FAILED', 'ns/a'],
      ['CALLBACK_FAILED', 'ns/b'],
    ]);
    expect(onError.mock.calls[1][0].message).toMatch(/index "port".*must be a string, but is 80/);
  });

  it('freezes what it stores, even below a surface that is frozen already', () => {
    const store = new Store();
    store.set(thing('a', 'ns', { spec: Object.freeze({ ports: [{ port: 80 }] }) }));
    expect(() => (store.get('a', { namespace: 'ns' }).spec.ports[0].port = 81)).toThrow(TypeError);
  });

  it('names what is wrong with a call', () => {
    const store = new Store({ indexes: { node: () => undefined } });
    expect(() => store.byIndex('toString', 'x')).toThrow('There is no index "toString". The indexes are: node');
    expect(() => store.set({ metadata: {} })).toThrow('metadata.name must be a string');
    expect(() => store.get('a', 'ns')).toThrow('options must be an object');
    expect(() => new Store({ indexes: { node: 'spec.nodeName' } })).toThrow('The index "node" must be a function');
  });
});
