// Turns what happens in a controller's caches into work.
import { callbackError, notAsync, type KubeError } from '../base/errors/index.js';
import { keyIn, type Batch, type CacheHandle, type CacheKey, type HeardDelta } from '../caches/cache/index.js';
import type { Scope } from '../base/cancellation/index.js';
import { equalJson } from '../base/formats/index.js';
import { stamperOf } from '../declared/index.js';
import { controllerOf, keyOf, valueAt, type KubeObject, type ObjectName } from '../objects/resources/index.js';
import type { Caches, OpenSource } from './caches.js';
import type { Priority } from './queue/options.js';

/** Where the events of a controller's caches go. */
export interface Sink {
  /** `cause` is the object that has changed, if one of the controller's informers holds it. */
  enqueue(name: ObjectName, priority: Priority, cause?: KubeObject): void;
  /** One of the controller's own objects has changed. `enqueue` is called if that is worth a reconcile. */
  onUpdate(previous: KubeObject, next: KubeObject, enqueue: () => void): void;
  /** One of the controller's own objects has been deleted, or has stopped matching. */
  onGone(name: ObjectName, object: KubeObject): void;
  /** A child is going, or has left `owner`. That may be the garbage collector's doing. */
  onChildLost(owner: ObjectName): void;
  onError(error: KubeError): void;
}

/** Enqueues what is cached, and from then on what changes, until `scope` ends. */
export function enqueueChanges(caches: Caches, sink: Sink, scope: Scope): void {
  for (const source of caches.sources) new Trigger(source, caches, sink).listen(scope);
}

/** The events of one source. */
class Trigger {
  readonly #source: OpenSource;
  readonly #primary: CacheHandle<KubeObject>;
  readonly #clusterName: string | undefined;
  readonly #sink: Sink;

  constructor(source: OpenSource, { primary, clusterName }: Caches, sink: Sink) {
    this.#source = source;
    this.#primary = primary;
    this.#clusterName = clusterName;
    this.#sink = sink;
  }

  listen(scope: Scope): void {
    const { handle } = this.#source;
    let { served } = handle.cache;
    const onStatus = (): void => {
      // A kind that arrives has no objects yet, so no event would tell the owners that they can now make some.
      if (handle.cache.served && served === false) this.#enqueueAll();
      ({ served } = handle.cache);
    };
    scope.defer(handle.follow({ onChanges: (batch) => this.#noteLosses(batch), onStatus }));
    // The listener has heard of all that is cached before `onChange` returns.
    let priority: Priority = 'low';
    scope.defer(handle.onChange((delta) => this.#onChange(delta, priority)));
    priority = 'high';
  }

  #onChange(delta: HeardDelta<KubeObject>, priority: Priority): void {
    const key = keyIn(delta);
    if (!this.#isInCluster(key)) return;
    const { previous, next } = delta;
    if (!next) this.#enqueue(key, priority, (delta.final ?? previous).object);
    else if (!previous) this.#enqueue(key, priority, next.object);
    else if (previous === next) this.#enqueue(key, 'low', next.object);
    else if (this.#counts(key, next.object, previous.object)) {
      const enqueue = (): void => this.#enqueue(key, priority, previous.object, next.object);
      if (this.#source.role === 'primary') this.#sink.onUpdate(previous.object, next.object, enqueue);
      else enqueue();
    }
  }

  /** Listeners hear of a large batch bit by bit. A worker must know of a loss as soon as the cache shows it. */
  #noteLosses(batch: Batch<KubeObject>): void {
    const { role, map } = this.#source;
    if (role === 'watched') return;
    for (const delta of batch) {
      const last = delta.previous?.object;
      if (last === undefined || delta.departure === 'detached' || !this.#isInCluster(delta)) continue;
      const key = keyIn(delta);
      if (role === 'owned') {
        const isLost = !delta.next || (delta.next.object && isLeavingOwner(delta.next.object, last));
        if (isLost) for (const owner of map(last, key, this.#primary)) this.#sink.onChildLost(owner);
      } else if (!delta.next) {
        this.#sink.onGone(key, delta.final?.object ?? last);
        // Listeners hear nothing when an object goes that was not known.
        if (delta.previous.failure) this.#sink.enqueue(key, 'high');
      }
    }
  }

  #isInCluster({ cluster }: { readonly cluster?: string | undefined }): boolean {
    return cluster === undefined || this.#clusterName === undefined || cluster === this.#clusterName;
  }

  #counts(key: CacheKey, object: KubeObject, previous: KubeObject): boolean {
    const { role, filters } = this.#source;
    if (!filters) return true;
    if (deletionOf(object) !== deletionOf(previous)) return true;
    if (role === 'owned' && (isLeavingOwner(object, previous) || mayChangeReadiness(object, previous))) return true;
    try {
      return filters.some((passes) => notAsync(passes(object, previous)));
    } catch (thrown) {
      this.#report('A filter', key, thrown);
      return true;
    }
  }

  /** Both sides of an update go in as one set, or an idle worker would take the key between them and run it twice. */
  #enqueue(key: CacheKey, priority: Priority, ...sides: KubeObject[]): void {
    const names = new Map<string, ObjectName>();
    for (const side of sides) {
      try {
        for (const name of this.#source.map(side, key, this.#primary)) names.set(keyOf(name), name);
      } catch (thrown) {
        this.#report('A map of watches', key, thrown);
      }
    }
    for (const name of names.values()) this.#sink.enqueue(name, priority, this.#source.informer && sides[0]);
  }

  #enqueueAll(): void {
    for (const delta of this.#primary.cache.snapshot()) {
      if (this.#isInCluster(delta)) this.#sink.enqueue(keyIn(delta), 'low');
    }
  }

  #report(role: string, key: CacheKey, thrown: unknown): void {
    this.#sink.onError(callbackError({ role, ...this.#source.handle.cache.origin(), key: keyOf(key) }, thrown));
  }
}

/** A value of the user's own cache need not be an object. */
function deletionOf(value: unknown): string | undefined {
  return (Object(value) as Partial<KubeObject>).metadata?.deletionTimestamp;
}

/** The next stage and `Ready` wait for the status of a declared child, so no filter may hide it. */
function mayChangeReadiness(child: KubeObject, previous: KubeObject): boolean {
  return stamperOf(child) !== undefined && !equalJson(valueAt(child, 'status'), valueAt(previous, 'status'));
}

function isLeavingOwner(child: KubeObject, previous: KubeObject): boolean {
  return deletionOf(child) !== deletionOf(previous) || controllerOf(child)?.uid !== controllerOf(previous)?.uid;
}
