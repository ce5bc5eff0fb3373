// `followLogs` against a real kubelet. The tests of each group share the node, and run at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, followLogs, Jobs, Pods, waitFor, type Cluster, type LogEntry, type Resource } from 'kube-informers';
import { beforeAll, describe, expect, test } from 'vitest';
import { until } from '../support/until.js';
import { IMAGES, startNode, type RealNode } from './machine/index.js';

let node: RealNode;
let cluster: Cluster;
beforeAll(async () => {
  node = await startNode();
  cluster = await connect({ kubeConfig: node.controlPlane.kubeConfig, maxBackoffMs: 2000 });
  return () => cluster.close().then(node.stop);
});

const volumeMounts = [{ name: 'state', mountPath: '/state' }];
const container = (name: string, script: string) => ({
  name,
  image: IMAGES[0],
  command: ['sh', '-c', script],
  volumeMounts,
});
const podSpec = (script: string, more: object = {}) => ({
  containers: [container('app', script)],
  volumes: [{ name: 'state', emptyDir: {} }],
  restartPolicy: 'Never',
  hostNetwork: true,
  dnsPolicy: 'Default',
  automountServiceAccountToken: false,
  ...more,
});
const numbers = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => String(from + index));
/** 12 MB of numbered lines, which is more than the kubelet lets a file have. */
const burst = (from: number) => `seq ${from} ${from + 1499} | sed "s/$/$(printf %8000s)/"`;

/** Follows the object `it`. In `texts`, a gap is `GAP`. `onEntry` holds up the reader. */
function follow(resource: Resource, namespace: string, onEntry?: (count: number) => unknown) {
  const entries: LogEntry[] = [];
  const texts = () => entries.map((entry) => (entry.type === 'line' ? entry.text.trimEnd() : 'GAP'));
  const ended = (async () => {
    for await (const entry of followLogs(cluster, resource, 'it', { namespace })) {
      entries.push(entry);
      await onEntry?.(entries.length);
    }
    return texts();
  })();
  return { texts, ended };
}

async function startPod(script: string, more?: object): Promise<string> {
  const namespace = await node.controlPlane.createNamespace();
  await cluster.api(Pods).create({ metadata: { name: 'it', namespace }, spec: podSpec(script, more) });
  return namespace;
}

describe.concurrent('ordinary lives', () => {
  test('a Job with an init container, a restart, and odd lines', async ({ expect }) => {
    const namespace = await node.controlPlane.createNamespace();
    const logs = follow(Jobs, namespace);
    const first = 'touch /state/ran; seq 3; sleep 3; printf crash; exit 1';
    const second = `seq 3; head -c 1500000 /dev/zero | tr '\\0' x; printf '\\na\\377b\\nend'`;
    const spec = podSpec(`if [ -e /state/ran ]; then ${second}; else ${first}; fi`, {
      initContainers: [container('setup', 'echo prepared')],
      restartPolicy: 'OnFailure',
    });
    await cluster.api(Jobs).create({ metadata: { name: 'it', namespace }, spec: { template: { spec } } });
    const short = (texts: string[]) => texts.map((text) => (text.length > 99 ? text.length : text));
    const expected = [
      'prepared',
      '1',
      '2',
      '3',
      'crash',
      '1',
      '2',
      '3',
      2 ** 20,
      1_500_000 - 2 ** 20,
      'a\ufffdb',
      'end',
    ];
    expect(short(await logs.ended)).toEqual(expected);
    // The kubelet soon removes all but the last run of a pod that has ended.
    const late = async () => short(await follow(Jobs, namespace).ended);
    await expect.poll(late, { timeout: 120_000, interval: 2000 }).toEqual(['prepared', 'GAP', ...expected.slice(5)]);
  });

  test('a pod that is deleted says its last words, without a gap', async ({ expect }) => {
    const namespace = await startPod('trap "echo bye; exit" TERM; echo hello; while true; do sleep 1; done');
    const logs = follow(Pods, namespace);
    await until('the first line', () => logs.texts().length > 0);
    await cluster.api(Pods).delete('it', { namespace });
    expect(await logs.ended).toEqual(['hello', 'bye']);
  });
});

describe('faults', () => {
  test('a killed API server, with equal lines on both streams and a restart meanwhile', async () => {
    const steady = await startPod('for i in $(seq 100); do echo same; echo same >&2; sleep 0.2; done');
    const count = (from: number) => `for i in $(seq ${from} ${from + 9}); do echo $i; sleep 0.5; done`;
    const restarting = await startPod(`[ -e /state/ran ] || { touch /state/ran; ${count(1)}; exit 1; }; ${count(11)}`, {
      restartPolicy: 'OnFailure',
    });
    const all = [follow(Pods, steady), follow(Pods, restarting)];
    await until('the first lines', () => all.every((logs) => logs.texts().length > 0));
    await node.controlPlane.kill();
    await sleep(5000);
    await node.controlPlane.resume();
    expect(await all[0]!.ended).toEqual(Array(200).fill('same'));
    expect(await all[1]!.ended).toEqual(numbers(1, 20));
  });

  test('rotation: a prompt reader gets every line, and a slow or late one a gap wherever lines are missing', async () => {
    const namespace = await startPod(
      `echo 0; sleep 2; ${burst(1)}; sleep 12; ${burst(1501)}; sleep 12; echo 3001; sleep 25; echo 3002`,
    );
    const prompt = follow(Pods, namespace);
    // One wakes while the container still runs, two rotations behind, and one after its end.
    const isRotatedTwice = () => until('the second burst', () => prompt.texts().includes('3001'), 600_000);
    const behind = follow(Pods, namespace, (count) => count === 1 && isRotatedTwice());
    const asleep = follow(Pods, namespace, (count) => count === 1 && prompt.ended);
    // containerd can cut a line in two at a rotation, which here leaves a blank one.
    const withoutBlanks = (texts: string[]) => texts.filter(Boolean);
    // An emulated node can itself fall so far behind that a pause looks like a lost file.
    expect(withoutBlanks(await prompt.ended).filter((text) => text !== 'GAP')).toEqual(numbers(0, 3002));
    await waitFor(cluster, Pods, 'it', ({ status }) => status?.phase === 'Succeeded', { namespace });

    for (const logs of [behind, asleep, follow(Pods, namespace)]) {
      const texts = withoutBlanks(await logs.ended);
      const lines = texts.filter((text) => text !== 'GAP').map(Number);
      expect(lines).toEqual([...new Set(lines)].sort((a, b) => a - b));
      const follows = (text: string, index: number) =>
        text === 'GAP' || texts[index - 1] === 'GAP' || Number(text) === Number(texts[index - 1] ?? -1) + 1;
      expect(texts.filter((text, index) => !follows(text, index))).toEqual([]);
      expect([texts.includes('GAP'), texts.at(-1)]).toEqual([true, '3002']);
    }
  });
});
