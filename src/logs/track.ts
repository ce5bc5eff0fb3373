import { SharedInformerFactory, type Informer } from '../caches/informer/index.js';
import type { CollectionOptions } from '../client/cluster/index.js';
import type { KubeObject, Resource } from '../objects/resources/index.js';
import { onLastingRefusal } from '../wait/index.js';
import type { LogSession } from './session.js';

/** One object, by its uid, as it was last seen. */
export interface Tracked<T extends KubeObject = KubeObject> {
  object: T;
  isGone: boolean;
  /** It was there when the call began. */
  readonly isInitial: boolean;
}

/** Which objects to track, for how long, and what to do for each. */
interface Tracking<T extends KubeObject> {
  readonly resource: Resource<T>;
  readonly query: Pick<CollectionOptions, 'namespace' | 'labelSelector' | 'fieldSelector'>;
  /** Whether no more objects are to come. */
  readonly isOver: () => boolean;
  /** Starts the work on a new object. Returns nothing for one that is not wanted, and is asked again if that changes. */
  readonly follow: (tracked: Tracked<T>) => Promise<void> | undefined;
}

/** Keeps objects up to date for the work on them. Resolves when no more are to come, and all that work is done. */
export async function track<T extends KubeObject>(session: LogSession, tracking: Tracking<T>): Promise<void> {
  const { cluster, signal } = session;
  const all = new Map<string | undefined, Tracked<T>>();
  let working = 0;
  let hasListed = false;

  const see = (object: T, isGone = false): void => {
    const { uid } = object.metadata;
    const tracked = all.get(uid) ?? { object, isGone, isInitial: !hasListed };
    Object.assign(tracked, { object, isGone });
    session.changed();
    if (!all.has(uid)) {
      const work = tracking.follow(tracked);
      if (!work) return;
      working++;
      void work.then(() => {
        working--;
        session.changed();
      }, session.abort);
    }
    if (isGone) all.delete(uid);
    else all.set(uid, tracked);
  };

  /** Starts from a consistent list. The informer ends with the session at the latest. */
  const open = async (): Promise<Informer<T>> => {
    const informer = new SharedInformerFactory(cluster).informer(tracking.resource, { ...tracking.query, signal });
    let isSynced = false;
    informer
      .on('add', (object) => see(object))
      .on('update', (object) => see(object))
      .on('delete', (object) => see(object, true))
      .on('status', ({ state }) => {
        isSynced ||= state === 'live';
        session.changed();
      })
      .on('error', (error) => cluster.logger.debug({}, `Logs are held up: ${error.message}`));
    onLastingRefusal(informer, cluster.clock, () => hasListed, session.abort);
    await session.until(() => isSynced);
    const listed = new Set(informer.list().map(({ metadata }) => metadata.uid));
    for (const [uid, { object }] of all) if (!listed.has(uid)) see(object, true);
    hasListed = true;
    return informer;
  };

  const isOver = (): boolean => tracking.isOver() || session.isFinishing;
  const wasOver = isOver();
  let informer = await open();
  if (!wasOver) {
    await session.until(isOver);
    // The news of a Job's end can overtake that of its last pod. A fresh list cannot lack that pod.
    informer.stop();
    informer = await open();
  }
  await session.until(() => working === 0);
  informer.stop();
}
