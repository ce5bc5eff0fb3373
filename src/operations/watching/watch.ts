import { messageOf, type KubeError } from '../../base/errors/index.js';
import type { Informer } from '../../caches/informer/index.js';
import { equalJson } from '../../base/formats/index.js';
import { compareVersions, type KubeObject, type ObjectName, type Resource } from '../../objects/resources/index.js';
import { formatTimestamp } from '../../base/time/index.js';
import { Scope } from '../../base/cancellation/index.js';
import { holdStateOf, type HoldState } from '../../controller/helpers/finalizers.js';
import type { Context } from '../context.js';
import {
  holdFinalizer,
  idOf,
  isPaused,
  selectionOf,
  selects,
  toQuery,
  type Checkpoint,
  type Selection,
  type Trigger,
  type TriggerEvent,
  type ValidSpec,
  type WatchOperation,
} from '../objects/index.js';
import { Problem } from '../problem.js';
import type { ChangeQueue } from './change-queue.js';
import { missedEvents, replay, type Replay } from './catch-up.js';
import { countsAsDeleted, eventOfUpdate, isOwnObject, wants } from './relevance.js';

/** What a watch is for. */
interface Wiring {
  readonly owner: WatchOperation;
  readonly spec: ValidSpec;
  readonly resource: Resource;
  /** Where to carry on from. Without it, every object is new. */
  readonly since: Checkpoint | undefined;
  /**
   * Whether it takes over from a running watch, so that the objects which an edit adds were surely not watched before.
   * After a restart they may have been, although the checkpoint still has the old selection.
   */
  readonly isHandOver: boolean;
  readonly queue: ChangeQueue;
  /** Hears of an object that has left the selection. */
  readonly onLeft: (object: KubeObject) => void;
  /** Hears that there may be something to do. */
  readonly enqueue: () => void;
}

/** The informer of one selection. It fills the queue with what has happened since a checkpoint, and what happens next. */
export class Watch {
  readonly resource: Resource;
  readonly selection: Selection;
  /** Its settings other than the selection, which apply from the next event on. */
  spec: ValidSpec;
  /** The version of the last change that it has heard of. */
  newest: string | undefined;
  readonly #context: Context;
  readonly #options: Wiring;
  readonly #scope: Scope;
  readonly #informer: Informer<KubeObject, 'hold'>;
  #phase: 'listing' | 'catching up' | 'ready' = 'listing';
  #checkpoint: Checkpoint | undefined;
  #listedVersion = '';

  constructor(context: Context, options: Wiring) {
    const { owner, spec, resource, since, enqueue } = options;
    this.resource = resource;
    this.selection = selectionOf(spec);
    this.spec = spec;
    this.#context = context;
    this.#options = options;
    this.#checkpoint = since;
    this.#scope = new Scope(context.scope.signal);
    const finalizer = holdFinalizer(owner);
    const hold = (object: KubeObject): HoldState => holdStateOf(object, finalizer);
    const query = { ...toQuery(this.selection), dropManagedFields: true };
    this.#informer = context.informers.informer(resource, { ...query, indexes: { hold }, signal: this.#scope.signal });
    this.#informer.on('error', enqueue).on('status', this.#onStatus);
    this.#onStatus();
  }

  /** Whether the queue holds all that has happened. */
  get isReady(): boolean {
    return this.#phase === 'ready';
  }

  /** Why it is not current, while it is not. */
  get error(): KubeError | undefined {
    return this.#informer.status.lastError;
  }

  /** The number of objects in the selection. */
  get size(): number {
    return this.#informer.size;
  }

  /** The object with this name and uid, if it is in the selection. */
  find({ name, namespace, uid }: ObjectName & { readonly uid?: string | undefined }): KubeObject | undefined {
    const object = this.#informer.get(name, { namespace });
    return object?.metadata.uid === uid ? object : undefined;
  }

  /** Whether the object of a trigger still has the WatchOperation's finalizer. */
  holds(trigger: Trigger): boolean {
    return this.find(trigger)?.metadata.finalizers?.includes(holdFinalizer(this.#options.owner)) ?? false;
  }

  /** The objects in one state. */
  inState(state: HoldState): KubeObject[] {
    return this.#informer.byIndex('hold', state);
  }

  /** How far the changes have been dealt with. It never goes back. */
  checkpoint(): Checkpoint | undefined {
    const { queue } = this.#options;
    const { state, resourceVersion: position } = this.#informer.status;
    const last = this.#checkpoint;
    const isAllQueued = this.isReady && !this.#informer.isDelivering;
    const resourceVersion = isAllQueued ? queue.doneUpTo(position) : undefined;
    if (!resourceVersion || compareVersions(resourceVersion, last?.resourceVersion) < 0) return last;
    const hasSeenAll = state === 'live' && queue.size === 0;
    const createdBefore = hasSeenAll ? formatTimestamp(this.#context.cluster.clock.date()) : last?.createdBefore;
    const { selection } = this;
    const listedVersion = last && equalJson(last.selection, selection) ? last.listedVersion : this.#listedVersion;
    return (this.#checkpoint = { selection, resourceVersion, listedVersion, ...(createdBefore && { createdBefore }) });
  }

  stop(): void {
    this.#scope.abort();
  }

  readonly #onStatus = (): void => {
    const { state } = this.#informer.status;
    // Only the factory can have done this, and it hands out no more informers.
    if (state === 'stopped' && !this.#scope.signal.aborted) this.#context.scope.abort();
    if (state === 'live' && this.#phase === 'listing') void this.#catchUp();
    this.#options.enqueue();
  };

  async #catchUp(): Promise<void> {
    this.#phase = 'catching up';
    const { queue, enqueue, since, isHandOver } = this.#options;
    const listed = this.#listen();
    this.newest = this.#listedVersion = this.#informer.status.resourceVersion ?? '';
    // A checkpoint that is ahead of the server is from before a restore, and says nothing of its objects.
    if (compareVersions(this.#checkpoint?.resourceVersion, this.newest) > 0) this.#checkpoint = undefined;
    const history = await this.#replay();
    if (this.#scope.signal.aborted) return;

    const eventOf = missedEvents(this.#checkpoint, history);
    const wasWatched = selects(since && isHandOver ? since.selection : this.selection);
    for (const object of history?.left.filter(wasWatched) ?? [])
      this.#onLeft(object, { isUnseen: history?.entered.has(idOf(object)) === true });
    for (const object of listed) this.#onListed(object, eventOf(object));
    const isSelected = selects(this.selection);
    queue.rearrange(({ object, events, hasLeft }) => hasLeft || events.includes('Deleted') || isSelected(object));
    this.#phase = 'ready';
    enqueue();
  }

  /** Follows the informer from now on. Returns what it holds already. */
  #listen(): KubeObject[] {
    const listed: KubeObject[] = [];
    let onAdd = (object: KubeObject): unknown => listed.push(object);
    this.#informer.on('add', (object) => onAdd(object));
    onAdd = (object) => this.#onListed(object, 'Added');
    this.#informer.on('update', (object, previous) => this.#note(object, eventOfUpdate(this.spec, object, previous)));
    this.#informer.on('delete', (object, { inferred }) => this.#onLeft(object, { inferred }));
    return listed;
  }

  async #replay(): Promise<Replay | undefined> {
    const since = this.#checkpoint;
    const { signal } = this.#scope;
    if (!since) return undefined;
    try {
      const range = { since, until: this.#listedVersion, signal };
      return await replay(this.#context.cluster, this.resource, this.selection, range);
    } catch (error) {
      if (signal.aborted || !wants(this.spec, 'Deleted') || this.spec.holdDeletion) return undefined;
      const message = `Any ${this.resource.kind} that was deleted while the engine was not watching gets no Operation`;
      const advice = `Set holdDeletion if none may be missed. The server's history is not available: ${messageOf(error)}`;
      this.#context.warn(this.#options.owner, new Problem('MissedChanges', 'EXPIRED', `${message}. ${advice}`));
      return undefined;
    }
  }

  #onListed(object: KubeObject, event: TriggerEvent | undefined): void {
    this.#note(object, event && countsAsDeleted(this.spec, object) ? 'Deleted' : event);
  }

  /** `isUnseen`: it came and went while nothing watched. `inferred`: only a new list shows that it has left. */
  #onLeft(object: KubeObject, { isUnseen = false, inferred = false }): void {
    this.#options.onLeft(object);
    // Such a deletion was noted when it began.
    const event = countsAsDeleted(this.spec, object) && !isUnseen ? undefined : 'Left';
    // The last version that was seen has had its Operation, whose name would make this one pass for a repeat.
    const { resourceVersion } = inferred ? this.#informer.status : object.metadata;
    this.#note(
      { ...object, metadata: { ...object.metadata, resourceVersion } },
      event,
      object.metadata.resourceVersion,
    );
  }

  #note(
    object: KubeObject,
    event: TriggerEvent | 'Left' | undefined,
    firstVersion = object.metadata.resourceVersion,
  ): void {
    const { owner, queue, enqueue } = this.#options;
    if (isOwnObject(owner, object)) return;
    const { resourceVersion } = object.metadata;
    if (compareVersions(resourceVersion, this.newest) > 0) this.newest = resourceVersion;
    enqueue();

    // The annotation counts from the moment that it is cached, and not from its reconcile.
    const current = this.#context.storage.watchOperations.cache.get(owner.metadata.name);
    if (!event || !current || idOf(current) !== idOf(owner) || isPaused(current)) return;
    const hasLeft = event === 'Left';
    const isWanted = hasLeft ? wants(this.spec, 'Deleted') || wants(this.spec, 'Modified') : wants(this.spec, event);
    if (!isWanted && !queue.get(object)) return;
    const queuedAt = this.#context.cluster.clock.now();
    queue.add({ object, events: hasLeft ? [] : [event], hasLeft, firstVersion, queuedAt });
  }
}
