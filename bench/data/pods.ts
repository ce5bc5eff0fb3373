import { createHash } from 'node:crypto';
import { POD_TEMPLATE } from './template.js';

const PODS_PER_WORKLOAD = 10;
const NAMESPACES = 50;
const NODES = 500;
const EPOCH_MS = Date.UTC(2026, 0, 1);

/** Text and slots in turn. Filling them in is far cheaper than building each pod and serializing it. */
const PIECES = POD_TEMPLATE.split(/<(\w+)>/);

const hexOf = (seed: string) => createHash('sha512').update(seed).digest('hex');
const uuidOf = (hex: string) => hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
const timeAt = (seconds: number) => `${new Date(EPOCH_MS + seconds * 1000).toISOString().slice(0, 19)}Z`;

/** A pod as the server sends it. */
export interface Pod {
  readonly key: string;
  readonly json: Buffer;
}

/** Which state of a pod is meant. */
export interface PodState {
  readonly version?: number;
  /** Each restart changes the container's status, two conditions and the kubelet's entry in managedFields. */
  readonly restarts?: number;
}

/** Makes the pod of a given number, the same each time. */
export type PodMaker = (index: number, state?: PodState) => Pod;

/** A running pod of 7 KB, one of the ten replicas of its workload. */
export const replica: PodMaker = (index, { version = index + 1, restarts = 0 } = {}) => {
  const workload = Math.floor(index / PODS_PER_WORKLOAD);
  const [shared, own] = [hexOf(`workload ${workload}`), hexOf(`pod ${index}`)];
  const node = parseInt(own.slice(40, 46), 16) % NODES;
  const [namespace, app, hash] = [`tenant-${workload % NAMESPACES}`, `service-${workload}`, shared.slice(32, 42)];
  // The last digit keeps the replicas' names apart, however many workloads there are.
  const name = `${app}-${hash}-${own.slice(32, 36)}${index % PODS_PER_WORKLOAD}`;
  const slots: Record<string, string | number> = {
    ...{ namespace, app, hash, name, node, version, restarts },
    role: ['frontend', 'backend', 'batch'][workload % 3]!,
    tag: `${1 + (workload % 3)}.${workload % 29}.${workload % 11}`,
    queue: workload % 80,
    cpu: 50 * (1 + (workload % 9)),
    owner: uuidOf(shared),
    checksum: shared.slice(42, 106),
    digest: shared.slice(64),
    uid: uuidOf(own),
    volume: own.slice(46, 51),
    container: (restarts ? hexOf(`pod ${index} restart ${restarts}`) : own).slice(64),
    hostIP: `172.16.${node >> 8}.${node & 255}`,
    podIP: `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}`,
    created: timeAt(index * 5),
    started: timeAt(index * 5 + 3 + restarts * 3600),
  };
  const text = PIECES.map((piece, position) => (position % 2 ? slots[piece] : piece)).join('');
  return { key: `${namespace}/${name}`, json: Buffer.from(text) };
};

/**
 * A pod that has only the schema's field names in common with any other: its strings, numbers, labels and annotations
 * are all its own. It has no managedFields, which would be mostly the same in any two.
 */
export const stranger: PodMaker = (index, state) => {
  const { key, json } = replica(index, state);
  const { kind, apiVersion, metadata, spec, status } = JSON.parse(json.toString());
  const { name, namespace, uid, resourceVersion, managedFields: _, ...rest } = metadata;
  const salt = hexOf(`stranger ${index}`).slice(0, 12);

  function vary(value: unknown, field = ''): unknown {
    if (typeof value === 'number') return value + index;
    if (typeof value === 'string') return /^\d{4}-.*Z$/.test(value) ? value : `${salt}-${value}`;
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => vary(item));
    const isFreeForm = field === 'labels' || field === 'annotations';
    return Object.fromEntries(Object.entries(value).map(([k, part]) => [isFreeForm ? vary(k) : k, vary(part, k)]));
  }

  const varied = vary({ metadata: rest, spec, status }) as { metadata: object };
  const pod = { kind, apiVersion, ...varied, metadata: { name, namespace, uid, resourceVersion, ...varied.metadata } };
  return { key, json: Buffer.from(JSON.stringify(pod)) };
};

/** `count` pods in the order of their keys, which is how a server lists them. */
export function listOf(count: number, make: (index: number) => Pod): Pod[] {
  return Array.from({ length: count }, (_, index) => make(index)).sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** `count` restarts, spread over `pods` replicas so that neighbours in the stream are of different workloads. */
export function restartsOf(pods: number, count: number): { updates: Pod[]; final: Pod[] } {
  const order = Array.from({ length: pods }, (_, index) => ({ index, rank: hexOf(`rank ${index}`) }));
  order.sort((a, b) => (a.rank < b.rank ? -1 : 1));
  const latest = new Map<number, Pod>();
  const updates = Array.from({ length: count }, (_, turn) => {
    const { index } = order[turn % pods]!;
    const pod = replica(index, { version: pods + turn + 1, restarts: 1 + Math.floor(turn / pods) });
    latest.set(index, pod);
    return pod;
  });
  return { updates, final: listOf(pods, (index) => latest.get(index) ?? replica(index)) };
}
