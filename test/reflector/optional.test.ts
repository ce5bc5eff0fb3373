import { defineResource, Reflector, Store } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { endOfList, hold, line, page, reply, startRig } from '../support/rig.js';

const Widgets = defineResource({
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: false,
});
const widget = {
  kind: 'Widget',
  apiVersion: 'example.com/v1',
  metadata: { name: 'a', uid: 'a', resourceVersion: '1' },
};

const listing = (...plurals) => reply(200, { resources: plurals.map((name) => ({ name })) });
const groups = (...versions) =>
  reply(200, { groups: [{ versions: versions.map((groupVersion) => ({ groupVersion })) }] });
const SERVED = {
  widgets: (response, { kind }) =>
    (
      ({ stream: hold(line('ADDED', widget), endOfList(1)), watch: hold() })[kind] ??
      page([widget], { resourceVersion: '1' })
    )(response),
  v1: listing('widgets'),
  apis: groups('example.com/v1'),
};
const ABSENT = { widgets: reply(404), v1: reply(404), apis: groups() };

/** An optional cache of widgets, on a server that answers each path by its last segment. */
async function follow(answers) {
  const rig = await startRig();
  const version = reply(200, { gitVersion: 'v1.34.0' });
  rig.answer(
    '*',
    (response, request) => ({ version, ...answers })[request.path.split('/').at(-1)](response, request),
    Infinity,
  );
  const heard = [];
  const errors = [];
  const start = (store = new Store()) => {
    const reflector = new Reflector(rig.cluster, Widgets, store, {
      optional: true,
      onDeltas: (deltas) => heard.push(...Array.from(deltas, ({ next }) => (next ? 'ADDED' : 'inferred'))),
      onStatus: ({ state, served }) => heard.push(`${state}, served: ${served}`),
      onError: ({ code }) => errors.push(code),
    });
    void reflector.run();
    return reflector;
  };
  const reflector = start();
  await rig.clock.advance(0);
  await rig.clock.advance(0);
  /** Changes the server's answers, ends the watch, and lets time pass. */
  async function change(next, ms) {
    await rig.clock.advance(2000);
    answers = next;
    for (const watch of rig.watches) watch.end();
    await rig.clock.advance(ms);
  }
  return { rig, reflector, heard, errors, change, start };
}

describe('an optional kind', () => {
  it.each([
    ['its group', ABSENT],
    ['it alone', { ...SERVED, widgets: reply(404), v1: listing('gadgets') }],
  ])('is empty and live while %s is missing, fills when it comes, and empties when it goes', async (_, absent) => {
    const { heard, errors, change } = await follow(absent);
    expect(heard.splice(0)).toEqual(['live, served: false']);
    await change(absent, 60_000);
    await change(SERVED, 10_000);
    expect(heard.splice(0)).toEqual(['ADDED', 'live, served: true']);
    await change(absent, 10_000);
    expect([heard, errors]).toEqual([['stale, served: true', 'inferred', 'live, served: false'], []]);
  });

  it.each([
    ['a 403', { ...ABSENT, widgets: reply(403) }, 'FORBIDDEN'],
    ['a 503', { ...ABSENT, widgets: reply(503) }, 'SERVER_ERROR'],
    ['a 404 while discovery lists it', { ...SERVED, widgets: reply(404) }, 'SERVER_ERROR'],
    ['a 404 while discovery fails', { ...ABSENT, v1: reply(503) }, 'SERVER_ERROR'],
    ['404s from an aggregated server', { ...ABSENT, apis: SERVED.apis }, 'SERVER_ERROR'],
    ['a 404 for every path', { ...ABSENT, apis: reply(404) }, 'SERVER_ERROR'],
  ])('is not taken for missing after %s', async (_, answers, code) => {
    const { reflector, heard, errors, change, start, rig } = await follow(SERVED);
    await change(answers, 0);
    const newcomer = start();
    await rig.clock.advance(30_000);
    expect(heard).toEqual(['ADDED', 'live, served: true', 'stale, served: true']);
    expect([reflector.status.state, newcomer.status.state, [...new Set(errors)]]).toEqual(['stale', 'syncing', [code]]);
  });

  it('keeps its objects where a starting server denies the kind for a moment', async () => {
    const { heard, errors, change } = await follow(SERVED);
    await change(ABSENT, 2000);
    await change(SERVED, 5000);
    expect([heard, errors]).toEqual([['ADDED', 'live, served: true', 'stale, served: true', 'live, served: true'], []]);
  });

  it('stays live as it comes, on a server that does not stream lists', async () => {
    const { heard, change } = await follow(ABSENT);
    const widgets = (response, { kind }) =>
      ({ stream: reply(422), list: page([widget], { resourceVersion: '1' }), watch: hold() })[kind](response);
    await change({ ...SERVED, widgets }, 5000);
    expect(heard).toEqual(['live, served: false', 'ADDED', 'live, served: true']);
  });

  it('is stale while the server cannot say whether it has come', async () => {
    const { heard, change } = await follow(ABSENT);
    await change({ widgets: reply(503), v1: reply(503) }, 5000);
    await change(ABSENT, 20_000);
    expect(heard).toEqual(['live, served: false', 'stale, served: false', 'live, served: false']);
  });

  it('is looked for once in 3 s, however many caches wait for it', async () => {
    const { rig, start } = await follow(ABSENT);
    for (let i = 0; i < 5; i++) start();
    await rig.clock.advance(1000);
    rig.takeRequests();
    await rig.clock.advance(30_000);
    expect(rig.takeRequests()).toHaveLength(10);
  });
});
