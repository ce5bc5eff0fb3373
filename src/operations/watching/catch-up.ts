import { toCollection, type Cluster } from '../../client/cluster/index.js';
import { compareVersions, type KubeObject, type Resource } from '../../objects/resources/index.js';
import { shortWatch } from '../../client/watch-stream/index.js';
import { idOf, selects, toQuery, type Checkpoint, type Selection, type TriggerEvent } from '../objects/index.js';

/** What a list cannot show of the time since a checkpoint. */
export interface Replay {
  /** The ids of the objects that entered the selection. */
  readonly entered: ReadonlySet<string>;
  /** The last states of the objects that left it. */
  readonly left: readonly KubeObject[];
}

/** Reads the server's history from a checkpoint up to the version `until`. Throws if it no longer reaches that far back. */
export async function replay(
  cluster: Cluster,
  resource: Resource,
  selection: Selection,
  { since, until, signal }: { since: Checkpoint; until: string | undefined; signal: AbortSignal },
): Promise<Replay> {
  const history = { entered: new Set<string>(), left: [] as KubeObject[] };
  const collection = toCollection(resource, toQuery(selection));
  let position: string | undefined = isThroughList(since) ? since.resourceVersion : since.listedVersion;
  while (compareVersions(position, until) < 0) {
    const from: string | undefined = position;
    for await (const event of shortWatch(cluster, collection, from, signal)) {
      position = event.object.metadata.resourceVersion;
      const order = compareVersions(position, until);
      if (order <= 0 && event.type === 'ADDED') history.entered.add(idOf(event.object));
      if (order <= 0 && event.type === 'DELETED') history.left.push(event.object);
      if (order >= 0) return history;
    }
    if (position === from) break;
  }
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
