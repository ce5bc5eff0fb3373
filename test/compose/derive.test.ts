import { compute, ConfigMaps, derive, groupBy, parseLabelSelector, Secrets, Store } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { listen, nameOf, quiet, startCluster, startJoin } from './fixtures.js';

describe('derive', () => {
  it('keeps one frozen output for each input, and makes no event of an equal one', async () => {
    const { owners, putOwner, remove } = await startJoin();
    await putOwner('a', { n: '1' });
    const indexes = { n: ({ list }) => list };
    const derived = derive(owners, ({ data }) => (data.n ? { list: [data.n] } : undefined), { indexes });
    const { take } = listen(derived, ({ list }) => list.join());
    expect([derived.status.state, Object.isFrozen(derived.get('a').list), take()]).toEqual(['live', true, ['add a 1']]);

    await putOwner('a', { n: '1', other: 'x' });
    await putOwner('b', { n: '2' }, { namespace: 'other' });
    await putOwner('a', { n: '2' });
    expect([take(), derived.byIndex('n', '2').length]).toEqual([['add b 2', 'update a 2'], 2]);
    await putOwner('a', { none: '' });
    await remove('b', 'other');
    expect([take(), derived.size, derived.byIndex('n', '2')]).toEqual([['delete a 2', 'delete b 2'], 0, []]);
  });

  it('gives its keys to its function and its iterators, and is selected by the labels of its inputs', async () => {
    const { owners, putOwner } = await startJoin();
    const derived = derive(owners, (_owner, _read, { namespace, name }) => `${namespace}/${name}`);
    const blue = compute((read) => read(derived).list({ labelSelector: 'color=blue' }));
    const { take } = listen(derived);
    const events = derived.events();
    await putOwner('a');
    await putOwner('a', {}, { labels: { color: 'blue' } });
    expect([blue.value, take()]).toEqual([['default/a'], ['add a "default/a"']]);
    expect((await events.next()).value).toEqual({
      type: 'ADDED',
      object: 'default/a',
      name: 'a',
      namespace: 'default',
    });
  });

  it.each([
    ['a get of an absent key', (items) => items.get('x'), ['x'], ['y', 'other/x']],
    ["a get by an object's metadata", (items, { metadata }) => items.get('x', metadata), ['x'], ['y', 'other/x']],
    ['a list', (items) => items.list(), ['x', 'other/x'], []],
    ['a list of a namespace', (items) => items.list({ namespace: 'other' }), ['other/x'], ['x']],
    ['a label', (items) => items.list({ labelSelector: 'name=x' }), ['x', 'other/x'], ['y']],
    ['two labels', (items) => items.list({ labelSelector: 'all=same,name=x' }), ['x'], ['y']],
    ['a set of labels', (items) => items.list({ labelSelector: 'name in (x,y)' }), ['x', 'y'], ['z']],
    ['a label that exists', (items) => items.list({ labelSelector: 'x' }), ['x'], ['y']],
    ['a label that is excluded', (items) => items.list({ labelSelector: 'name!=x' }), ['y'], ['x']],
    ['a label in a namespace', (items) => items.list({ namespace: 'other', labelSelector: 'x' }), ['other/x'], ['x']],
    ['an index', (items) => items.byIndex('name', 'x'), ['x', 'other/x'], ['y']],
  ])('runs again after %s only for a change that it could see', async (_, look, seen, unseen) => {
    const { owners, items, putOwner, put, remove } = await startJoin({ name: nameOf });
    await putOwner('owner');
    let runs = 0;
    const derived = derive(owners, (owner, read) => (runs++, [look(read(items), owner) ?? []].flat().length));
    const counted = [];
    for (const key of [...seen, ...unseen]) {
      const [name, namespace] = key.split('/').reverse();
      const metadata = { namespace, labels: { name, all: 'same', [name]: '' } };
      runs = 0;
      await put(name, { n: '1' }, metadata);
      await put(name, { n: '2' }, metadata);
      const found = derived.get('owner');
      await remove(name, namespace);
      counted.push([key, runs, found]);
    }
    expect(counted).toEqual([...seen.map((key) => [key, 3, 1]), ...unseen.map((key) => [key, 0, 0])]);
  });

  it('compares numbers in a selector, and outputs whose state is private', async () => {
    const { items, put } = await startJoin();
    class Box {
      #size;
      constructor(size) {
        this.#size = size;
      }
      get size() {
        return this.#size;
      }
    }
    await put('a', {}, { labels: { n: '1' } });
    const large = compute((read) => new Box(read(items).list({ labelSelector: 'n>5' }).length));
    const before = large.value.size;
    await put('b', {}, { labels: { n: '9' } });
    expect([before, large.value.size]).toEqual([0, 1]);
  });

  it('runs again after a size only when an object comes or goes', async () => {
    const { items, put, remove } = await startJoin();
    const sizes = [];
    compute((read) => sizes.push(read(items).size));
    await put('a', { n: '1' });
    await put('a', { n: '2' });
    await remove('a');
    expect(sizes).toEqual([0, 1, 0]);
  });

  it('tests a change against its own selectors alone, even if all selectors share a label', async () => {
    const { owners, items, putOwner, put } = await startJoin();
    for (let i = 0; i < 20; i++) await putOwner(`app-${i}`);
    let tests = 0;
    const derived = derive(owners, ({ metadata: { name } }, read) => {
      const parsed = parseLabelSelector({ all: 'same', name });
      return read(items).list({ labelSelector: { ...parsed, matches: (labels) => (tests++, parsed.matches(labels)) } });
    });
    for (let i = 0; i < 20; i++) await put(`item-${i}`, {}, { labels: { all: 'same', name: `app-${i}` } });
    tests = 0;
    await put('item-7', { n: '1' }, { labels: { all: 'same', name: 'app-7' } });
    expect(derived.get('app-7')[0].data).toEqual({ n: '1' });
    expect(tests).toBeLessThan(10);
  });

  it('reports a function that throws, leaves its key out, and follows what it had read by then', async () => {
    const { owners, items, putOwner, put } = await startJoin();
    await putOwner('a');
    await put('input', { json: '1' });
    const derived = derive(owners, (_owner, read) => JSON.parse(read(items).get('input').data.json));
    const { take, errors } = listen(derived);
    await put('input', { json: '{' });
    expect(errors).toMatchObject([{ code: 'CALLBACK_FAILED', key: 'default/a' }]);
    await put('input', { json: '2' });
    expect(take()).toEqual(['add a 1', 'delete a 1', 'add a 2']);
  });

  it('marks the loss of an output as inferred, unless its input was deleted', async () => {
    const { owners, putOwner, remove } = await startJoin();
    for (const name of ['throws', 'undefined', 'deleted']) await putOwner(name, { json: '{"n":1}' });
    const inferred = {};
    const derived = quiet(derive(owners, ({ data }) => JSON.parse(data.json).n));
    derived.on('delete', (_output, details) => (inferred[details.name] = details.inferred));
    await putOwner('throws', { json: '{' });
    await putOwner('undefined', { json: '{}' });
    await remove('deleted');
    expect(inferred).toEqual({ throws: true, undefined: true, deleted: false });
  });

  it("keeps a Secret's data out of an error, whichever cache it was read from", async () => {
    const { owners, informers, putOwner, putSecret } = await startJoin();
    await putSecret('key', { token: 'aHVudGVyMg==' });
    const secrets = informers.informer(Secrets);
    const { errors } = listen(derive(owners, (_owner, read) => JSON.parse(read(secrets).get('key').data.token)));
    await secrets.synced();
    await putOwner('a');
    expect(errors.map(({ message }) => message)).toEqual([expect.stringContaining("see this error's cause")]);
  });

  it('refuses an async function, a misspelt option and what is no cache', async () => {
    const { owners, putOwner } = await startJoin();
    expect(() => derive(owners, async () => 1)).toThrow('toOutput must be a function that is not async');
    expect(() => groupBy(owners, nameOf, () => 1, { indices: {} })).toThrow('Unknown option "indices"');
    expect(() => derive(new Store(), () => 1)).toThrow('source must be a cache');
    const { errors } = listen(derive(owners, () => Promise.resolve(1)));
    await putOwner('a');
    expect(errors).toMatchObject([{ message: expect.stringContaining('it cannot be async') }]);
  });

  it('refuses a cycle by name, and goes on when it is broken', async () => {
    const { owners, putOwner } = await startJoin();
    await putOwner('a', { loop: '' });
    const first = derive(owners, ({ data }, read) => (data.loop ? read(last).size : 0), { name: 'first' });
    const middle = derive(first, (n) => n, { name: 'middle' });
    const last = derive(middle, (n) => n, { name: 'last' });
    const { errors } = listen(first);
    await putOwner('a', { loop: 'yes' });
    expect(errors[0].message).toContain('a cycle: first reads last reads middle reads first');
    await putOwner('a', { loop: '' });
    expect(last.get('a')).toBe(0);
  });

  it('is up to date when a listener of its input runs, whichever came first', async () => {
    const { items, put } = await startJoin();
    const seen = [];
    items.on('add', () => seen.push(total.value));
    const lengths = derive(items, ({ data }) => data.text.length);
    const total = compute((read) =>
      read(lengths)
        .list()
        .reduce((a, b) => a + b, 0),
    );
    await put('a', { text: 'abc' });
    await put('b', { text: 'de' });
    expect(seen).toEqual([3, 5]);
  });

  it('answers as before once stopped, runs nothing more, and stops what is derived from it', async () => {
    const { owners, items, putOwner, put } = await startJoin();
    await putOwner('a');
    let runs = 0;
    const derived = derive(owners, (_owner, read) => (runs++, read(items).list({ labelSelector: 'x' }).length));
    const further = derive(derived, (n) => n);
    derived.stop();
    await put('x', {}, { labels: { x: '' } });
    await putOwner('b');
    expect([runs, derived.list(), owners.status.state]).toEqual([1, [0], 'live']);
    expect(further.status).toMatchObject({ state: 'stopped', lastError: { code: 'STOPPED' } });
  });
});

describe('the status of a derived cache', () => {
  it('is the worst of the inputs that are in use, and names that input', async () => {
    const { owners, informers, putOwner, fail, heal } = await startJoin();
    const secrets = quiet(informers.informer(Secrets));
    await putOwner('a', { secret: 'key' });
    const derived = derive(owners, ({ data }, read) => (data.secret ? !!read(secrets).get(data.secret) : false));
    const total = compute((read) => read(derived).size);
    const { states } = listen(total);
    await fail(503, { resource: Secrets });
    expect(derived.status).toMatchObject({ state: 'stale', parts: { secrets: { state: 'stale' } } });
    expect(total.status.lastError.message).toMatch(/derive\(configmaps\) is stale: The input secrets is stale: .*503/s);
    await putOwner('a', { secret: '' });
    expect([Object.keys(derived.status.parts), states]).toEqual([['configmaps'], ['stale', 'live']]);
    await heal();
  });

  it('is syncing until every input that it reads has synced, and rejects as that input does', async () => {
    const { informers, put, fail, heal } = await startCluster();
    await put('a');
    await fail(403, { resource: Secrets });
    const secrets = quiet(informers.informer(Secrets));
    const derived = derive(quiet(informers.informer(ConfigMaps)), (_object, read) => read(secrets).size);
    const { take, errors } = listen(derived);
    await expect(derived.synced()).rejects.toMatchObject({
      code: 'FORBIDDEN',
      message: expect.stringContaining('The input secrets'),
    });
    expect(() => derived.list()).toThrow(expect.objectContaining({ code: 'NOT_SYNCED' }));
    await heal();
    expect([take(), errors, derived.status.state]).toEqual([['add a 0'], [], 'live']);
  });

  it('is stale while a function waits for an input that it first read later, even if it caught the error', async () => {
    const { owners, informers, putOwner, putSecret, fail, heal } = await startJoin();
    await putSecret('key');
    await fail(503, { resource: Secrets });
    const secrets = quiet(informers.informer(Secrets));
    await putOwner('a', { secret: '' });
    const derived = derive(owners, ({ data }, read) => {
      try {
        return data.secret ? `found: ${!!read(secrets).get(data.secret)}` : 'none';
      } catch {
        return 'guessed';
      }
    });
    const { take, states } = listen(derived);
    await putOwner('a', { secret: 'key' });
    expect([derived.get('a'), states]).toEqual(['none', ['stale']]);
    await heal();
    expect([take(), derived.status.state]).toEqual([['add a "none"', 'update a "found: true"'], 'live']);
  });
});

describe('groupBy and compute', () => {
  it('marks the loss of a group as inferred if that of its last member was', async () => {
    const { owners, putOwner, remove } = await startJoin();
    for (const name of ['omitted', 'deleted']) await putOwner(name, { name });
    const inferred = {};
    const names = derive(owners, ({ data }) => data?.name);
    const groups = groupBy(names, String, (group) => group.length);
    groups.on('delete', (_count, details) => (inferred[details.name] = details.inferred));
    await putOwner('omitted', {});
    await remove('deleted');
    expect(inferred).toEqual({ omitted: true, deleted: false });
  });

  it('keep an output for each group that has members', async () => {
    const { items, put, remove } = await startJoin();
    const byImage = groupBy(
      items,
      ({ data }) => data.images.split(' '),
      (group) => group.map(nameOf).join(),
    );
    const { take } = listen(byImage);
    await put('a', { images: 'lib/x:1 y' });
    await put('b', { images: 'y y' }, { namespace: 'other' });
    await put('a', { images: 'y' });
    expect(byImage.get('y')).toBe('a,b');
    await remove('a');
    expect(take()).toEqual(['add lib/x:1 "a"', 'add y "a"', 'update y "a,b"', 'delete lib/x:1 "a"', 'update y "b"']);
  });

  it('leave out an object whose groups cannot be told', async () => {
    const { items, put } = await startJoin();
    const groups = groupBy(
      items,
      ({ data }) => JSON.parse(data.json),
      (group) => group.length,
    );
    const { errors } = listen(groups);
    await put('a', { json: '"x"' });
    await put('a', { json: '{' });
    expect([groups.size, errors]).toMatchObject([0, [{ code: 'CALLBACK_FAILED', key: 'default/a' }]]);
  });

  it('tell of each new value once, and can read one another', async () => {
    const { items, put } = await startJoin();
    const size = compute((read) => read(items).size);
    const isCrowded = compute((read) => read(size).value > 1);
    const changes = [];
    isCrowded.on('change', (value, previous) => changes.push([previous, value]));
    for (const name of 'abc') await put(name);
    expect([size.value, changes]).toEqual([3, [[false, true]]]);
  });
});

describe('two caches', () => {
  it('may swap which of them reads the other', async () => {
    const { items, put } = await startJoin();
    const first = quiet(compute((read) => (read(items).get('flip') ? `first of ${read(second).value}` : 'first')));
    const second = compute((read) => (read(items).get('flip') ? 'second' : `second of ${read(first).value}`));
    await put('flip');
    expect([first.value, second.value]).toEqual(['first of second', 'second']);
  });

  it('that begin to read each other in one change are refused as a cycle', async () => {
    const { owners, putOwner } = await startJoin();
    await putOwner('a', { loop: '' });
    const left = derive(owners, ({ data }, read) => (data.loop ? read(right).size : 0), { name: 'left' });
    const right = derive(owners, ({ data }, read) => (data.loop ? read(left).size : 0), { name: 'right' });
    const errors = [listen(left).errors, listen(right).errors];
    await putOwner('a', { loop: 'yes' });
    expect(errors.flat()).toMatchObject([
      { message: expect.stringContaining('a cycle: right reads left reads right') },
    ]);
  });
});

it('compute goes by the clock of what it reads', async () => {
  const { informers, clock, fail } = await startCluster();
  await fail();
  const items = quiet(informers.informer(ConfigMaps));
  const synced = compute((read) => read(items).size)
    .synced({ timeoutMs: 600_000 })
    .catch((error) => error);
  await clock.advance(600_000);
  expect(await synced).toMatchObject({ code: 'TIMEOUT', message: expect.stringContaining('configmaps is syncing') });
});
