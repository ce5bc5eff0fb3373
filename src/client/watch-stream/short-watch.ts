// A server cannot say that it has come to the present, and a pause proves nothing. But it can be asked to end a watch
// soon. However slow the way is, that end cannot overtake a change.
import type { KubeObject } from '../../objects/resources/index.js';
import { collectionError, type Cluster, type Collection } from '../cluster/index.js';
import { openWatch, type RawEvent } from './open-watch.js';

/** The shortest watch that a server can be asked for. */
const SHORTEST_WATCH_MS = 1_000;

/** The events of one short watch after `version`. If it ends without getting any further, there is no later change. */
export async function* shortWatch(
  cluster: Cluster,
  collection: Collection,
  version: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<Exclude<RawEvent<KubeObject>, { type: 'ERROR' }>> {
  const sentAt = cluster.clock.now();
  const span = { resourceVersion: version, timeoutMs: SHORTEST_WATCH_MS };
  using events = await openWatch<KubeObject>(cluster, collection, span, signal);
  let reached = version;
  for await (const event of events) {
    if (event.type === 'ERROR') throw event.error;
    yield event;
    reached = event.object.metadata.resourceVersion;
  }
  // A server that is starting or stopping ends a watch at once, whatever there is to send.
  if (reached === version && cluster.clock.now() - sentAt <= SHORTEST_WATCH_MS / 2) {
    throw collectionError('CONNECTION', 'watch', collection, 'the server ended the watch early');
  }
}
