import type { Cluster } from '../../client/cluster/index.js';
import { stringifyJson } from '../../base/formats/index.js';
import type { AnyObject, KubeObject } from '../../objects/resources/index.js';
import { formatTimestamp } from '../../base/time/index.js';
import type { Trigger } from '../objects/index.js';
import { fetchObject } from './fetch.js';
import { isSecret } from './secrets.js';

/** Leaves most of what etcd takes in one object to the pipeline and its outputs. */
const LARGEST_STATE = 256 * 1024;

/** What an Operation stores of a deleted object. A Secret's annotations can hold a copy of its data, so they stay out. */
export function lastKnownState(object: KubeObject): string {
  const whole = stringifyJson(object);
  if (!isSecret(object) && Buffer.byteLength(whole) <= LARGEST_STATE) return whole;
  const { apiVersion, kind, metadata } = object;
  const { name, namespace, uid, resourceVersion, labels, creationTimestamp, deletionTimestamp } = metadata;
  const identity = { name, namespace, uid, resourceVersion, labels, creationTimestamp, deletionTimestamp };
  return stringifyJson({ apiVersion, kind, metadata: identity });
}

/** The object that triggered an Operation, as it is now, or else the most that is known of it, marked as deleted. */
export async function fetchWatched(
  cluster: Cluster,
  { apiVersion, kind, namespace, name, uid, lastKnownState }: Trigger,
  lastSeen: KubeObject | undefined,
  signal: AbortSignal,
): Promise<AnyObject> {
  const current = await fetchObject(cluster, { apiVersion, kind, namespace, name, uid }, signal);
  if (current) return current;
  const identity = { apiVersion, kind, metadata: { name, namespace, uid } };
  const last: KubeObject = lastSeen ?? (lastKnownState ? (JSON.parse(lastKnownState) as KubeObject) : identity);
  const { deletionTimestamp = formatTimestamp(cluster.clock.date()) } = last.metadata;
  return { ...last, metadata: { ...last.metadata, deletionTimestamp } };
}
