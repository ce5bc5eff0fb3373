import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { CONTENDERS, LIBRARY } from '../../bench/contenders.js';
import { listOf, replica, restartsOf, stranger, type Pod } from '../../bench/data/pods.js';
import { Truth } from '../../bench/data/truth.js';
import { withResult } from '../../bench/report/docs.js';
import { toMarkdown } from '../../bench/report/markdown.js';

const parse = (pod: Pod) => JSON.parse(pod.json.toString());
const stringsIn = (value: unknown): string[] =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

describe('the check of what a contender ended with', () => {
  const list = listOf(20, replica);
  const truth = new Truth(list);

  test('allows for the ways in which clients print an object', () => {
    const objects = list.map(parse).map(({ metadata, spec, status, ...type }) => ({
      status: { ...status, startTime: new Date(status.startTime).toISOString(), message: null },
      spec,
      metadata,
      ...type,
    }));
    expect(() => truth.check('peer', objects.reverse())).not.toThrow();
  });

  test('finds an object that is missing, doubled or different in one field', () => {
    const [first, ...rest] = list.map(parse);
    expect(() => truth.check('peer', rest)).toThrow(`peer ended without ${list[0]!.key}`);
    expect(() => truth.check('peer', [first, first, ...rest])).toThrow(`peer ended with a wrong ${list[0]!.key}`);
    first.spec.containers[0].ports[1].containerPort++;
    expect(() => truth.check('peer', [first, ...rest])).toThrow(`peer ended with a wrong ${list[0]!.key}`);
  });

  test('finds an old version among the objects that it does not compare whole', () => {
    const many = listOf(1200, replica).map(parse);
    const sampled = new Truth(many);
    many.find(({ metadata }) => metadata.uid >= sampled.wholeBelow).metadata.resourceVersion = '0';
    expect(() => sampled.check('peer', many)).toThrow('peer ended with a wrong');
  });
});

describe('the generated pods', () => {
  test('strangers of one workload have only their type and namespace in common', () => {
    const other = new Set(stringsIn(parse(stranger(1))));
    expect(stringsIn(parse(stranger(0))).filter((text) => other.has(text))).toEqual(['Pod', 'v1', 'tenant-0']);
  });

  test('restarts have rising versions, and end in the final state', () => {
    const { updates, final } = restartsOf(3, 6);
    expect(updates.map((pod) => parse(pod).metadata.resourceVersion)).toEqual(['4', '5', '6', '7', '8', '9']);
    expect(new Set(final)).toEqual(new Set(updates.slice(3)));
  });
});

test('a report gives medians and ranges, and judges only what was measured', () => {
  const markdown = toMarkdown({
    title: 'Sync',
    metrics: ['wall', 'cpu'],
    samples: new Map([
      ['ours', [9, 1, 2].map((wall) => ({ wall, cpu: 3 }))],
      ['theirs', [3, 5].map((wall) => ({ wall, cpu: 3 }))],
    ]),
    targets: [
      { cell: ['ours', 'wall'], over: ['theirs', 'wall'], bound: ['≤', 0.5] },
      { cell: ['ours', 'cpu'], over: ['theirs', 'cpu'], bound: ['<', 1] },
      { cell: ['ours', 'cpu'], over: ['absent', 'cpu'], bound: ['<', 1] },
    ],
  }).replace(/ +/g, ' ');
  expect(markdown).toContain('| ours | 2 (1–9) | 3 |\n| theirs | 4 (3–5) | 3 |');
  expect(markdown).toContain(
    '| ours | Wall s | theirs | 0.5× | ≤ 0.5× | met |\n| ours | CPU s | theirs | 1× | < 1× | **missed** |',
  );
  expect(markdown).not.toContain('absent');
});

test('results go into their rows of the performance page', () => {
  const page = readFileSync('docs/performance.md', 'utf8');
  const samples = new Map(
    CONTENDERS.map((name) => [name, [{ wall: name === LIBRARY ? 1 : 4, retained: 9, fresh: 6 }]]),
  );
  const targets = [
    { cell: [LIBRARY, 'wall'], over: ['client-node', 'wall'], bound: ['≤', 1] },
    { cell: [LIBRARY, 'retained'], over: [LIBRARY, 'fresh'], bound: ['≤', 1] },
  ];
  const result = { title: '', metrics: ['wall', 'cpu'], samples, targets };
  for (const scenario of ['sync', 'custom', 'operator', 'large-operator']) {
    const [, table] = withResult(page, scenario, result).split(`<!-- bench: ${scenario} -->\n\n`);
    expect(table).toMatch(/^\| +\| Wall s \| CPU s \|\n.*\n\| `kube-informers` \| 1 \| +\|\n(.* 4 .*\n){7}\n/);
  }
  expect(withResult(page, 'updates', result)).toContain('ten listeners | Wall 0.25×; Retained 1.5× fresh sync |\n');
});
