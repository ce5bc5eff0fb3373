// What the Reflectors of one cluster find out about the proxies on the way. They share it, so that only the first has to
// wait for a lesson.
import type { Cluster } from '../../client/cluster/index.js';

/** What is known of the way to one cluster. */
export interface Findings {
  /** A streaming list has stalled, as it does behind a proxy that drops bookmarks. */
  streamingListsStall: boolean;
  /** A proxy sends the headers of a watch only with its first event. */
  headersAreHeld: boolean;
}

const findings = new WeakMap<Cluster, Findings>();

/** The findings about `cluster`. */
export function findingsOf(cluster: Cluster): Findings {
  const known = findings.get(cluster) ?? { streamingListsStall: false, headersAreHeld: false };
  findings.set(cluster, known);
  return known;
}
