import { isPermanent, type KubeError } from '../errors/index.js';
import { SharedInformerFactory, type Informer, type QueryOptions } from '../informer/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { KubeObject, ObjectName, Resource } from '../resources/index.js';
import { DELETION } from './goals.js';
import type { WaitContext } from './tracked-object.js';

/** What a watch tells, and is told. Each call is made through {@link WaitContext.update}. */
interface WatchListener {
  /** The cache has gone live, for the first time or after a gap in which anything may have happened. */
  onLive(objects: readonly KubeObject[]): void;
  /** After the first sync: the object of that name has changed, or has left. A gap that is replayed counts too. */
  onChange(name: ObjectName, object: KubeObject | undefined): void;
  /** The server refuses for good. Default: the wait rejects. */
  onRefusal?: ((error: KubeError) => void) | undefined;
}

/** A server that has just restarted answers 403 until it has read its roles, and 404 until it has read its CRDs. */
const REFUSAL_GRACE_MS = 5000;

/** One informer of a wait. While it is not live, what it tells may be old news, on which no wait succeeds. */
export class TargetWatch {
  readonly #open: () => Informer;
  #informer: Informer;

  constructor(
    context: WaitContext,
    resource: Resource,
    query: Omit<QueryOptions<KubeObject, KubeObject>, 'transform'>,
    listener: WatchListener,
  ) {
    const { cluster, goal, signal } = context;
    const options = { ...query, metadataOnly: goal === DELETION, signal };
    this.#open = () => listen(new SharedInformerFactory(cluster).informer(resource, options), context, listener);
    this.#informer = this.#open();
  }

  get status(): CacheStatus {
    return this.#informer.status;
  }

  /** Starts over from a consistent list. */
  restart(): void {
    this.stop();
    this.#informer = this.#open();
  }

  stop(): void {
    this.#informer.stop();
  }
}

function listen(informer: Informer, context: WaitContext, listener: WatchListener): Informer {
  const { clock } = context.cluster;
  let hasSynced = false;
  let refusedAt: number | undefined;

  const onEvent = ({ metadata: { name, namespace } }: KubeObject): void => {
    if (hasSynced) context.update(() => listener.onChange({ name, namespace }, informer.get(name, { namespace })));
  };
  const onStatus = ({ state }: CacheStatus): void => {
    const isLive = state === 'live';
    hasSynced ||= isLive;
    refusedAt = undefined;
    if (state !== 'stopped') context.update(() => isLive && listener.onLive(informer.list()));
  };
  const onError = (error: KubeError): void => {
    refusedAt = isPermanent(error) ? (refusedAt ?? clock.now()) : undefined;
    if (refusedAt === undefined || (hasSynced && clock.now() - refusedAt < REFUSAL_GRACE_MS)) return;
    if (!listener.onRefusal) throw error;
    listener.onRefusal(error);
  };
  return informer
    .on('add', onEvent)
    .on('update', onEvent)
    .on('delete', onEvent)
    .on('status', onStatus)
    .on('error', (error) => context.update(() => onError(error)));
}
