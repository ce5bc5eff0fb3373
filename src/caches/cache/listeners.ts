import { AsyncResource } from 'node:async_hooks';
import { callbackError, callSafely, warn, type KubeError } from '../../base/errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { keyOf } from '../../objects/resources/index.js';
import { identityIn } from '../store/index.js';
import { asHeard, type Batch, type Cache, type HeardDelta } from './cache.js';
import type { Delivery } from './delivery.js';
import type { ArgumentsFor } from './events.js';

/** Any listener. */
export type Listener = (...args: never) => unknown;

interface Registration {
  readonly name: string;
  readonly listener: Listener;
  readonly once: boolean;
  /** A listener runs in the async context in which it was added, and not in that of whoever opened the cache. */
  readonly context: AsyncResource;
  leave?: () => void;
}

/** One handle's listeners, each shielded from the failures of the others. */
export class Listeners<T> {
  readonly #registrations = new Set<Registration>();
  readonly #delivery: Delivery<T>;
  /** Warnings are counted for the cache and not the handle, so that a hundred handles warn once. */
  readonly #cache: Cache<T>;
  #closed = false;

  constructor(cache: Cache<T>, delivery: Delivery<T>) {
    this.#cache = cache;
    this.#delivery = delivery;
  }

  /** Adds a listener for changes. It first hears of `missed`, before this returns. */
  addForChanges(
    name: string,
    listener: Listener,
    once: boolean,
    argumentsFor: ArgumentsFor<T>,
    missed: Batch<T>,
  ): void {
    const registration = this.#register(name, listener, once);
    if (!registration) return;
    const receive = (delta: HeardDelta<T>): void => {
      const args = argumentsFor(delta);
      if (args) this.#call(registration, args, delta);
    };
    registration.leave = this.#delivery.join({ receive });
    this.#delivery.hold(() => {
      for (const written of missed) {
        const delta = asHeard(written);
        if (delta && this.#registrations.has(registration)) receive(delta);
      }
    });
  }

  /** Adds a listener for `status` or `error`. It first hears of `missed`, if there is one. */
  add(name: string, listener: Listener, once: boolean, missed?: CacheStatus): void {
    const registration = this.#register(name, listener, once);
    if (registration && missed) this.#call(registration, [missed]);
  }

  remove(name: string, listener: Listener): void {
    const registration = [...this.#registrations].findLast((one) => one.name === name && one.listener === listener);
    if (registration) this.#unregister(registration);
  }

  /** Returns whether anybody listens. */
  emit(name: 'status' | 'error', value: CacheStatus | KubeError): boolean {
    const registrations = [...this.#registrations].filter((registration) => registration.name === name);
    for (const registration of registrations) this.#call(registration, [value]);
    return registrations.length > 0;
  }

  emitError(error: KubeError): void {
    if (!this.#closed && !this.emit('error', error)) this.#warn(error);
  }

  /** Reports a failure of the caller's own code. It waits a moment, for the `error` listener on the next line. */
  readonly reportLater = (error: KubeError): void => {
    queueMicrotask(() => this.emitError(error));
  };

  /** Nobody hears anything after this, not even the rest of an event that is being emitted. */
  close(): void {
    this.#closed = true;
    this.#registrations.clear();
  }

  #register(name: string, listener: Listener, once: boolean): Registration | undefined {
    if (this.#closed) return undefined;
    const registration = { name, listener, once, context: new AsyncResource('KubeInformersListener') };
    this.#registrations.add(registration);
    return registration;
  }

  #unregister(registration: Registration): void {
    this.#registrations.delete(registration);
    registration.leave?.();
  }

  #call(registration: Registration, args: unknown[], delta?: HeardDelta<T>): void {
    const { name, listener, once, context } = registration;
    if (!this.#registrations.has(registration)) return;
    if (once) this.#unregister(registration);
    callSafely(
      () => context.runInAsyncScope(listener as (...args: unknown[]) => unknown, undefined, ...args),
      (thrown) => {
        const key = delta && keyOf(identityIn(delta));
        const error = callbackError({ role: `A listener for "${name}"`, key, ...this.#cache.origin() }, thrown);
        if (name === 'error') this.#warn(error);
        else this.reportLater(error);
      },
    );
  }

  #warn(error: KubeError): void {
    warn(error, this.#cache, this.#cache.description.clock);
  }
}
