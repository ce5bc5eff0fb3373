import { checkArgument, is } from '../../base/arguments/index.js';
import { CacheHandle, toHandle } from '../cache/index.js';
import type { HeardDelta, CacheDescription, CacheEventMap, Listener, ReadableCache } from '../cache/index.js';
import { systemClock } from '../../base/time/index.js';
import { DerivedCache } from './derived-cache.js';
import type { Job } from './outputs.js';
import { checkDerivation, NAMES_ONLY, type DeriveOptions } from './options.js';
import type { Read, ReadOptions } from './reader.js';

/** The events of a {@link Computed}. */
export interface ComputedEvents<T> extends CacheEventMap<T> {
  /** `value` has changed. A listener that is there before the first value hears of that too. */
  change: [value: T | undefined, previous: T | undefined];
}

/** One value that is computed from caches. As a cache, it has one object, whose name is empty. */
export interface Computed<T> extends ReadableCache<T> {
  /** The latest result. Undefined if the function threw. Throws `NOT_SYNCED` until all that it reads has synced. */
  readonly value: T | undefined;
  /** Adds a listener. */
  on<Name extends keyof ComputedEvents<T>>(name: Name, listener: (...args: ComputedEvents<T>[Name]) => unknown): this;
  /** Adds a listener for one event. */
  once<Name extends keyof ComputedEvents<T>>(name: Name, listener: (...args: ComputedEvents<T>[Name]) => unknown): this;
  /** Removes a listener. */
  off<Name extends keyof ComputedEvents<T>>(name: Name, listener: (...args: ComputedEvents<T>[Name]) => unknown): this;
}

/**
 * One value, computed again when anything changes that `toValue` has read through `read`.
 *
 * @example
 * ```ts
 * const total = compute((read) => read(pods).size).on('change', (size) => console.log(size));
 * ```
 */
export function compute<T>(
  toValue: (read: Read) => T,
  options: Omit<DeriveOptions<never>, 'indexes'> = {},
): Computed<T> {
  const names = checkDerivation({ toValue }, options, 'compute()');
  return new ComputedHandle(new OneValue(names, toValue), options) as Computed<T>;
}

const THE_KEY = { name: '' };

class OneValue<T> extends DerivedCache<T> {
  readonly #run: (read: Read) => T;

  constructor(names: Pick<CacheDescription, 'name' | 'title'>, toValue: (read: Read) => T) {
    const description = { ...names, keySpace: NAMES_ONLY, clock: systemClock };
    super(description, undefined);
    // With no source to take a clock from, it goes by that of the caches that it reads.
    this.#run = (read) =>
      toValue(((cache: ReadableCache, options?: ReadOptions) => {
        description.clock = toHandle("read's argument", cache).cache.description.clock;
        return read(cache, options);
      }) as Read);
  }

  protected override start(): void {
    super.start();
    this.markDirty(THE_KEY);
  }

  protected onSourceChange(): void {
    // It has no source.
  }

  protected jobFor(): Job<T> {
    return { identity: THE_KEY, run: this.#run };
  }
}

class ComputedHandle<T> extends CacheHandle<T> {
  get value(): T | undefined {
    return this.get(THE_KEY.name);
  }

  protected override listen(name: string, listener: Listener, once: boolean): void {
    if (name !== 'change') {
      super.listen(name, listener, once);
      return;
    }
    checkArgument('listener', listener, is.function);
    const argumentsFor = ({ next, previous }: HeardDelta<T>): unknown[] => [next?.object, previous?.object];
    this.listeners.addForChanges(name, listener, once, argumentsFor, []);
  }
}
