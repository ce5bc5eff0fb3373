import { toCollection, type Cluster } from '../../cluster/index.js';
import { KubeError } from '../../errors/index.js';
import { compareVersions, type KubeObject, type Resource } from '../../resources/index.js';
import { Scope } from '../../cancellation/index.js';
import { Watchdog } from '../../time/index.js';
import { openWatch } from '../../watch-stream/index.js';
import { idOf, selects, toQuery, type Checkpoint, type Selection, type TriggerEvent } from '../objects/index.js';

/** What a list cannot show of the time since a checkpoint. */
export interface Replay {
  /** The ids of the objects that entered the selection. */
  readonly entered: ReadonlySet<string>;
  /** The last states of the objects that left it. After an edit of the filters, only of those that were watched. */
  readonly left: readonly KubeObject[];
}

/** A server sends the past at once, and has no way to say that it has come to the present. */
const SILENCE_MS = 1000;

/** Reads the server's history from a checkpoint up to the version `until`. Throws if it no longer reaches that far back. */
export async function replay(
  cluster: Cluster,
  resource: Resource,
  selection: Selection,
  { since, until, signal }: { since: Checkpoint; until: string | undefined; signal: AbortSignal },
): Promise<Replay> {
  const history = { entered: new Set<string>(), left: [] as KubeObject[] };
  const resourceVersion = isThroughList(since) ? since.resourceVersion : since.listedVersion;
  if (compareVersions(resourceVersion, until) >= 0) return history;

  const wasSelected = selects(since.selection);
  using scope = new Scope(signal);
  const collection = toCollection(resource, toQuery(selection));
  using stream = await openWatch<KubeObject>(
    cluster,
    collection,
    { resourceVersion, timeoutMs: 300_000 },
    scope.signal,
  );
  using watchdog = new Watchdog(cluster.clock, SILENCE_MS, scope.abort);
  try {
    for await (const event of stream) {
      watchdog.feed();
      if (event.type === 'ERROR') throw event.error;
      const order = compareVersions(event.object.metadata.resourceVersion, until);
      if (order <= 0 && event.type === 'ADDED') history.entered.add(idOf(event.object));
      if (order <= 0 && event.type === 'DELETED' && wasSelected(event.object)) history.left.push(event.object);
      if (order >= 0) return history;
    }
  } catch (error) {
    if (!scope.signal.aborted) throw error;
  }
  if (!scope.signal.aborted) throw new KubeError('CONNECTION', 'the server ended the watch early');
  return history;
}

/** Tells what has happened to a listed object since a checkpoint: nothing, if it has been dealt with as it is. */
export function missedEvents(
  since: Checkpoint | undefined,
  history: Replay | undefined,
): (object: KubeObject) => TriggerEvent | undefined {
  if (!since) return () => 'Added';
  const wasSelected = selects(since.selection);
  return (object) => {
    const { resourceVersion, creationTimestamp = '' } = object.metadata;
    if (!wasSelected(object) || history?.entered.has(idOf(object))) return 'Added';
    if (compareVersions(resourceVersion, since.resourceVersion) <= 0) return undefined;
    const isKnown = (history && isThroughList(since)) ?? false;
    return isKnown || creationTimestamp < (since.createdBefore ?? '') ? 'Modified' : 'Added';
  };
}

/** Whether every object of the first list has been dealt with. */
const isThroughList = ({ resourceVersion, listedVersion }: Checkpoint): boolean =>
  compareVersions(resourceVersion, listedVersion) >= 0;
