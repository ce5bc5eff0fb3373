import { EventEmitter } from 'eventemitter3';
import { callbackError, callSafely, type KubeError } from '../errors/index.js';
import { checkArgument, is, oneOf } from '../arguments/index.js';
import type { CacheStatus, Change } from '../reflector/index.js';
import type { SharedCache } from './shared-cache.js';

/** The events of an informer, and what their listeners are called with. */
export interface InformerEvents<T> {
  /** An object has entered the cache. A late listener first hears of all that is cached already. */
  add: [object: T];
  /** An object has changed, or `resyncMs` repeats it. */
  update: [object: T, previous: T, details: { readonly resync: boolean }];
  /** An object has left the query. If `inferred`, the server sent no such event, and `object` is the last state seen. */
  delete: [object: T, details: { readonly inferred: boolean }];
  /** `status.state` has changed. */
  status: [status: CacheStatus];
  /** A request, an object or a listener has failed. The informer carries on. */
  error: [error: KubeError];
}

type EventName = keyof InformerEvents<unknown>;
type Listener = (...args: never) => unknown;
/** A listener as the emitter holds it: it never throws, and is also told the object's key. */
type Guard = ((args: unknown[], key?: string) => void) & { listener?: Listener };

const isEventName = oneOf('add', 'update', 'delete', 'status', 'error');

/** One handle's listeners, each shielded from the failures of the others. */
export class Listeners<T> {
  readonly #emitter = new EventEmitter<Record<EventName, Guard>>();
  readonly #cache: SharedCache<T>;
  #closed = false;

  constructor(cache: SharedCache<T>) {
    this.#cache = cache;
  }

  add(name: EventName, listener: Listener, once: boolean): void {
    checkArgument('event', name, isEventName);
    checkArgument('listener', listener, is.function);
    if (this.#closed) return;
    // A listener that joins in the middle of a batch starts from the cache, which already reflects all of it.
    const joinedIn = this.#cache.batch;
    let spent = false;
    const call: Guard = (args, key) => {
      if (this.#closed || spent) return;
      spent = once;
      if (once) this.#emitter.off(name, guard);
      callSafely(
        () => listener(...(args as never)),
        (thrown) => this.#onFailure(name, key, thrown),
      );
    };
    const guard: Guard = (args, key) => {
      if (joinedIn === 0 || joinedIn !== this.#cache.batch || key === undefined) call(args, key);
    };
    guard.listener = listener;
    this.#emitter.on(name, guard);
    if (name !== 'add') return;
    for (const { key, event } of this.#cache.snapshot()) {
      if (this.#emitter.listeners(name).includes(guard)) call([event.object], key);
    }
  }

  remove(name: EventName, listener: Listener): void {
    const guard = (this.#emitter.listeners(name) as Guard[]).findLast((candidate) => candidate.listener === listener);
    if (guard) this.#emitter.off(name, guard);
  }

  emitChange({ key, event }: Change<T>): void {
    if (event.type === 'ADDED') this.#emitter.emit('add', [event.object], key);
    else if (event.type === 'DELETED') this.#emitter.emit('delete', [event.object, { inferred: event.inferred }], key);
    else this.#emitter.emit('update', [event.object, event.previous, { resync: event.resync ?? false }], key);
  }

  emitStatus(status: CacheStatus): void {
    this.#emitter.emit('status', [status]);
  }

  emitError(error: KubeError): void {
    if (!this.#closed && !this.#emitter.emit('error', [error])) this.#cache.warn(error);
  }

  /** Reports a failure of the caller's own code. It waits a moment, for the `error` listener on the next line. */
  readonly reportLater = (error: KubeError): void => {
    queueMicrotask(() => this.emitError(error));
  };

  /** Nobody hears anything after this, not even the rest of an event that is being emitted. */
  close(): void {
    this.#closed = true;
    this.#emitter.removeAllListeners();
  }

  #onFailure(name: EventName, key: string | undefined, thrown: unknown): void {
    const error = callbackError(
      { role: `A listener for "${name}"`, kind: this.#cache.query.resource.kind, key },
      thrown,
    );
    if (name === 'error') this.#cache.warn(error);
    else this.reportLater(error);
  }
}
