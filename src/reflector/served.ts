// Whether a server serves a kind at all. A 404 does not settle that: a server that is starting, an aggregated one or a
// proxy may send it for a kind that has objects. Discovery does, and every user may read it.
import type { Cluster } from '../cluster/index.js';
import { hasCode } from '../errors/index.js';
import { isObject, type JsonObject } from '../formats/index.js';
import type { Resource } from '../resources/index.js';
import { sleep } from '../cancellation/index.js';
import { findingsOf } from './findings.js';

const POLL_MS = 3_000;
/** Reflectors that meet a 404 together ask together. */
const FRESH_MS = 200;
const ANSWER_WITHIN_MS = 10_000;

/** Whether discovery confirms that `resource` is not served. Throws if discovery fails. */
export async function isAbsent(cluster: Cluster, resource: Resource, signal: AbortSignal): Promise<boolean> {
  const plurals = await pluralsBeside(cluster, resource, FRESH_MS, signal);
  if (plurals) return !plurals.includes(resource.plural);
  // A version that is registered but has no document belongs to a server that is not ready. The core group always is.
  const { groups } = await read(cluster, '/apis', FRESH_MS, signal);
  if (!resource.group || !Array.isArray(groups)) return false;
  const versions = objectsIn(groups).flatMap((group) => objectsIn(group.versions));
  return !versions.some(({ groupVersion }) => groupVersion === resource.apiVersion);
}

/** Resolves when discovery lists `resource`. Throws if discovery fails. */
export async function untilServed(cluster: Cluster, resource: Resource, signal: AbortSignal): Promise<void> {
  do await sleep(cluster.clock, POLL_MS, signal);
  while (!(await pluralsBeside(cluster, resource, POLL_MS, signal))?.includes(resource.plural));
}

/** The resources in the same group and version, or undefined if the server has no such list. */
async function pluralsBeside(
  cluster: Cluster,
  { group, apiVersion }: Resource,
  maxAgeMs: number,
  signal: AbortSignal,
): Promise<unknown[] | undefined> {
  const { resources } = await read(cluster, `/${group ? 'apis' : 'api'}/${apiVersion}`, maxAgeMs, signal);
  return Array.isArray(resources) ? objectsIn(resources).map(({ name }) => name) : undefined;
}

/** A discovery document, which is empty if it is not found. */
function read(cluster: Cluster, path: string, maxAgeMs: number, signal: AbortSignal): Promise<JsonObject> {
  return findingsOf(cluster).share(path, maxAgeMs, signal, () =>
    cluster.client
      .object({ verb: 'get', target: path, answerWithinMs: ANSWER_WITHIN_MS }, signal)
      .catch((error: unknown) => (hasCode(error, 'NOT_FOUND') ? {} : Promise.reject(error))),
  );
}

const objectsIn = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
