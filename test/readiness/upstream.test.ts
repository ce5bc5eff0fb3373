import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { KubeError, resourceStatus, rolloutStatus } from 'kube-informers';
import { describe, expect, test } from 'vitest';

interface Case {
  name: string;
  object: Record<string, object>;
  kstatus: string;
  rollout: string | null;
}

// The file says which versions of kubectl's and kstatus' own Go code decided its cases.
const cases: Case[] = JSON.parse(readFileSync(new URL('vectors/readiness.json', import.meta.url), 'utf8')).cases;
const objectOf = (name: string) => cases.find((one) => one.name === name)!.object;

function statusOrError(object: object): string {
  try {
    return resourceStatus(object).status;
  } catch (error) {
    if (error instanceof KubeError && error.code === 'BAD_OBJECT') return 'error';
    throw error;
  }
}

test.each(cases)('$name', ({ object, kstatus, rollout }) => {
  expect(statusOrError(object)).toBe(kstatus);
  expect(rolloutStatus(object).state).toBe(rollout ?? 'error');
});

test.each([
  [
    'deployment: stale observedGeneration with healthy counts',
    'its controller has not observed generation 3 (it is at 2)',
  ],
  ['deployment: all updated, last pod unready', '3 of 4 new replicas available'],
  ['deployment: surge, all new pods available, one old pod left', '3 of 3 new replicas created, 1 old replica left'],
  ['statefulset: OnDelete, nothing ready', 'only a RollingUpdate can be followed, and its update strategy is OnDelete'],
])('the message for %s says what is unmet', (name, message) => {
  expect(rolloutStatus(objectOf(name)).message).toBe(message);
});

test('a pod that cannot be scheduled has failed once it is 15 s old', () => {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { creationTimestamp: '2030-01-01T00:00:00Z' },
    status: { phase: 'Pending', conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] },
  };
  expect(resourceStatus(pod, new Date('2030-01-01T00:00:14Z')).status).toBe('InProgress');
  expect(resourceStatus(pod, new Date('2030-01-01T00:00:15Z')).status).toBe('Failed');
});

test("a condition's text reaches a message as one short line without control characters", () => {
  const message = `bad\u001b[2J\r\nnews\u202e${'!'.repeat(5000)}`;
  const verdict = resourceStatus({ status: { conditions: [{ type: 'Stalled', status: 'True', message }] } });
  expect(verdict.message).toMatch(/^Stalled is True \(bad \[2J news !{200,300}…$/);
});

describe('odd objects', () => {
  test.each([
    [
      { metadata: { generation: 1 }, status: { observedGeneration: 'abc' } },
      'status.observedGeneration is not a whole',
    ],
    [{ status: 'fine' }, 'status is not an object'],
    [{ status: { conditions: ['Ready'] } }, 'status.conditions[0] is not an object'],
    [{ status: { conditions: [{}, { type: 'Ready', status: true }] } }, 'status.conditions[1].status is not a string'],
  ])('resourceStatus names the field that it cannot read in %j', (object, problem) => {
    expect(() => resourceStatus(object)).toThrow(problem);
  });

  const pathsIn = (value: unknown, path: string[] = []): string[][] =>
    typeof value === 'object' && value !== null
      ? Object.entries(value).flatMap(([key, child]) => [[...path, key], ...pathsIn(child, [...path, key])])
      : [];
  const ODD_VALUES: unknown[] = [undefined, null, true, -1, 0.5, 1e308, '', '3', [], [null], [1], {}, { toString: 1 }];
  const damaged = fc
    .tuple(fc.constantFrom(...cases), fc.nat(), fc.constantFrom(...ODD_VALUES))
    .map(([{ object }, index, value]) => {
      const paths = pathsIn(object);
      const path = paths[index % paths.length]!;
      const copy = structuredClone(object);
      const parent = path.slice(0, -1).reduce<object>((node, key) => Reflect.get(node, key), copy);
      Reflect.set(parent, path.at(-1)!, value);
      return copy;
    });

  test('no missing or mistyped field gives anything but a verdict or the typed error', () => {
    fc.assert(
      fc.property(damaged, (object) => {
        expect(statusOrError(object as object)).toMatch(/^(Current|InProgress|Failed|Terminating|error)$/);
        expect(rolloutStatus(object as object).message).not.toMatch(/undefined|NaN|\[object/);
      }),
      { seed: 1, numRuns: 3000, examples: ODD_VALUES.map((value) => [value as Case['object']]) },
    );
  });
});
