import { describe, expect, test } from 'vitest';
import {
  planConcurrency,
  planDelay,
  planEvent,
  planHeldDeletion,
  planHistory,
  surplusOf,
} from '../../src/operations/watching/planner.js';

const CONDITIONS = {
  new: [],
  running: [{ type: 'Succeeded', status: 'Unknown', reason: 'PipelineRunning' }],
  succeeded: [{ type: 'Succeeded', status: 'True' }],
  failed: [{ type: 'Succeeded', status: 'False' }],
  invalid: [{ type: 'ValidPipeline', status: 'False' }],
};
const operation = (state, { version = 1, second = 0, ...trigger } = {}) => ({
  metadata: { name: `${state} ${version}`, creationTimestamp: `2026-01-01T00:00:0${second}Z` },
  spec: { trigger: { event: 'Modified', name: 'a', resourceVersion: `${version}`, ...trigger } },
  status: { conditions: CONDITIONS[state] },
});
const selection = { apiVersion: 'v1', kind: 'ConfigMap' };
/** A watch in which the object called `held` still has the finalizer. */
const watch = (spec = {}) => ({ spec: { watch: selection, ...spec }, selection, holds: ({ name }) => name === 'held' });
const change = (events, hasLeft = false) => ({ events, hasLeft, queuedAt: 50 });
const names = (operations) => operations.map(({ metadata }) => metadata.name);

describe('concurrency', () => {
  test.each([
    ['Allow', ['running'], []],
    ['Allow', ['running', 'new'], 'wait'],
    ['Allow', ['running', 'succeeded', 'failed', 'invalid'], []],
    ['Forbid', ['running'], 'wait'],
    ['Forbid', ['new'], 'wait'],
    ['Forbid', ['succeeded', 'failed', 'invalid'], []],
    ['Replace', ['running', 'succeeded', 'invalid'], ['running 1']],
    ['Replace', ['new'], 'wait'],
  ])('%s beside %j, with a limit of two: %j', (concurrencyPolicy, states, expected) => {
    const operations = states.map((state) => operation(state));
    const { mayStart, replace } = planConcurrency(watch({ concurrencyPolicy }), operations, 2);
    expect(mayStart ? names(replace) : 'wait').toEqual(expected);
  });

  test.each([
    ['Deleted', 'held', false],
    ['Deleted', 'gone', true],
    ['Modified', 'held', true],
  ])('Replace waits only for a deletion that is still held: %s %s', (event, name, mayStart) => {
    const operations = [operation('running', { event, name })];
    expect(planConcurrency(watch({ concurrencyPolicy: 'Replace' }), operations, 2).mayStart).toBe(mayStart);
  });
});

test('self-triggering is delayed from the fifth round, doubling up to five minutes, but no deletion is', () => {
  const delays = [0, 4, 5, 6, 7, 50].map((depth) => planDelay(change(['Modified']), depth));
  expect(delays).toEqual([undefined, undefined, 1050, 2050, 4050, 300_050]);
  expect(planDelay(change(['Deleted']), 9)).toBeUndefined();
  expect(planDelay(change([], true), 9)).toBeUndefined();
});

test.each([
  [['Added', 'Modified'], 'stays', undefined, 'Added'],
  [['Added', 'Modified'], 'stays', ['Modified'], 'Modified'],
  [['Added', 'Deleted'], 'stays', undefined, 'Deleted'],
  [['Added'], 'is gone', undefined, 'Deleted'],
  [['Added'], 'is gone', ['Added'], 'Added'],
  [[], 'stops matching', undefined, 'Modified'],
  [[], 'stops matching', ['Deleted'], undefined],
])('%j of an object that %s, where watch.events is %j, runs as %s', (happened, fate, events, expected) => {
  const event = planEvent(watch({ watch: { events } }), change(happened, fate !== 'stays'), fate === 'is gone');
  expect(event).toBe(expected);
});

test.each([
  [undefined, undefined, 'queue'],
  [['Modified'], undefined, 'queue'],
  [['Deleted'], undefined, 'wait'],
  [undefined, 'new', 'wait'],
  [undefined, 'running', 'wait'],
  [undefined, 'failed', 'warn'],
  [undefined, 'succeeded', 'release'],
])('a held deletion with %j queued and its Operation %s: %s', (events, state, expected) => {
  expect(planHeldDeletion(events && change(events), state && operation(state))).toBe(expected);
});

describe('history', () => {
  test('keeps the newest of each outcome, the unfinished, and that of a deletion that is still held', () => {
    const operations = [
      operation('succeeded', { version: 9 }),
      operation('succeeded', { version: 10 }),
      operation('succeeded', { version: 2, second: 1 }),
      operation('failed', { version: 3 }),
      operation('failed', { version: 4, event: 'Deleted', name: 'held' }),
      operation('running', { version: 5 }),
    ];
    const limits = watch({ successfulHistoryLimit: 2, failedHistoryLimit: 0 });
    expect(names(surplusOf(limits, operations))).toEqual(['succeeded 9', 'failed 3']);
  });

  test('spares up to 100 that the stored checkpoint does not cover', () => {
    const surplus = Array.from({ length: 103 }, (_, n) => operation('succeeded', { version: 103 - n }));
    const deleted = (stored) => names(planHistory(watch(), surplus, stored));
    expect(deleted({ selection, resourceVersion: '1' })).toEqual(['succeeded 3', 'succeeded 2', 'succeeded 1']);
    expect(deleted({ selection, resourceVersion: '50' })).toHaveLength(50);
    expect(deleted({ selection: { ...selection, namespace: 'other' }, resourceVersion: '200' })).toHaveLength(3);
    expect(deleted(undefined)).toHaveLength(103);
  });
});
