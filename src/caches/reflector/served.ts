// Whether a server serves a kind at all. A 404 does not settle that: a server that is starting, an aggregated one or a
// proxy may send it for a kind that has objects. Discovery does, and every user may read it.
import type { Cluster } from '../../client/cluster/index.js';
import { hasCode } from '../../base/errors/index.js';
import type { Resource } from '../../objects/resources/index.js';
import { sleep } from '../../base/cancellation/index.js';

const POLL_MS = 3_000;
/** Reflectors that meet a 404 together ask together. */
const FRESH_MS = 200;

/** Whether discovery confirms that `resource` is not served. Throws if discovery fails. */
export async function isAbsent({ discovery }: Cluster, resource: Resource, signal: AbortSignal): Promise<boolean> {
  const names = await discovery.namesIn(resource.apiVersion, FRESH_MS, signal);
  if (names) return !names.includes(resource.plural);
  // A version that is registered but has no document belongs to a server that is not ready. The core group always is.
  if (!resource.group) return false;
  try {
    return !(await discovery.apiVersions(FRESH_MS, signal)).includes(resource.apiVersion);
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND', 'PROTOCOL')) return false;
    throw error;
  }
}

/** Resolves when discovery lists `resource`. Throws if discovery fails. */
export async function untilServed(
  { clock, discovery }: Cluster,
  resource: Resource,
  signal: AbortSignal,
): Promise<void> {
  do await sleep(clock, POLL_MS, signal);
  while (!(await discovery.namesIn(resource.apiVersion, POLL_MS, signal))?.includes(resource.plural));
}
