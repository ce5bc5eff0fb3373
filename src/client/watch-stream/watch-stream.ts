import {
  checkCluster,
  COLLECTION_RULES,
  toCollection,
  type Cluster,
  type CollectionOptions,
} from '../cluster/index.js';
import { checkOptions, is } from '../../base/arguments/index.js';
import type { KubeObject, Resource } from '../../objects/resources/index.js';
import { Scope } from '../../base/cancellation/index.js';
import { iterate, type EventIterator } from './iterate.js';
import { openWatch, type RawEvent } from './open-watch.js';

/** Options of {@link watchStream}. */
export interface WatchStreamOptions extends CollectionOptions {
  /** Sends the changes after this version. Without it, the server first sends each existing object as ADDED. */
  readonly resourceVersion?: string | undefined;
  /** Asks for a streaming list: the existing objects, then a bookmark annotated `k8s.io/initial-events-end`. */
  readonly sendInitialEvents?: boolean | undefined;
  /** When the server is to end the watch. One that stays silent for longer throws `STALLED`. Default: 5 minutes. */
  readonly timeoutMs?: number | undefined;
  /** Ends the iteration. */
  readonly signal?: AbortSignal | undefined;
}

const RULES = {
  ...COLLECTION_RULES,
  resourceVersion: is.string,
  sendInitialEvents: is.boolean,
  timeoutMs: is.interval,
  signal: is.signal,
};

/**
 * One HTTP watch: the server's raw events, BOOKMARK and ERROR included, until the server ends it. It never retries, and
 * throws if the request is refused or the stream breaks. Most programs want `watch()` instead.
 */
export function watchStream<T extends KubeObject>(
  cluster: Cluster,
  resource: Resource<T>,
  options: WatchStreamOptions = {},
): EventIterator<RawEvent<T>> {
  checkCluster(cluster);
  checkOptions(options, RULES);
  const collection = toCollection(resource, options);
  const { resourceVersion, sendInitialEvents, timeoutMs = 300_000, signal } = options;
  const scope = new Scope(signal, cluster.signal);
  return iterate(scope, async function* () {
    const span = { resourceVersion, sendInitialEvents, timeoutMs };
    using stream = await openWatch<T>(cluster, collection, span, scope.signal);
    yield* stream;
  });
}
