import { checkArgument, checkOptions, invalidArgument, is } from '../../base/arguments/index.js';
import { exponentialBackoff, systemClock, type Clock } from '../../base/time/index.js';
import { onAbort } from '../../base/cancellation/index.js';
import { DelayHeap } from './delay-heap.js';
import { LinkedList } from './linked-list.js';
import {
  ADD_RULES,
  checkPace,
  isDelay,
  PACE_RULES,
  type AddOptions,
  type Priority,
  type QueueObserver,
  type WorkQueueOptions,
} from './options.js';
import { TokenBucket } from './token-bucket.js';

/** While both priorities have keys, one turn in this many goes to the low one. */
const LOW_TURN = 10;
const IDLE_SHARE = 1 / 8;
const NEVER = Infinity;

/** All that is known of one key. */
class Item {
  /** An `idle` or `ready` item is in a list, and a `delayed` one in the heap. */
  state: 'idle' | 'ready' | 'delayed' | 'running' = 'idle';
  /** When it is next wanted, and how urgently. */
  dueAt = NEVER;
  priority: Priority = 'low';
  takenAs: Priority = 'low';
  failures = 0;
  ahead: Item | undefined;
  behind: Item | undefined;
  position = 0;

  constructor(readonly key: string) {}
}

/**
 * Keys that need work. A key waits once however often it is added, and only one worker has it at a time.
 * An operation takes constant time, or logarithmic time for a delayed key, and all delays share one timer.
 *
 * @example
 * ```ts
 * for (let key; (key = await queue.take()) !== undefined; ) {
 *   try {
 *     await process(key);
 *     queue.done(key);
 *   } catch {
 *     queue.retry(key);
 *   }
 * }
 * ```
 */
export class WorkQueue implements AsyncDisposable {
  readonly #clock: Clock;
  readonly #backoff: (failures: number) => number;
  readonly #bucket: TokenBucket | undefined;
  readonly #observer: QueueObserver | undefined;
  readonly #items = new Map<string, Item>();
  readonly #ready = { high: new LinkedList<Item>(), low: new LinkedList<Item>() };
  /** Finished keys linger, as V8 slows down on a large Map in which one key is deleted and set over and over. */
  readonly #idle = new LinkedList<Item>();
  readonly #delayed = new DelayHeap<Item>();
  readonly #takers = new Set<(key: string | undefined) => void>();
  readonly #onEmpty: (() => void)[] = [];
  #timer: { readonly dueAt: number; readonly cancel: () => void } | undefined;
  #turns = 0;
  #state: 'open' | 'draining' | 'shut' = 'open';

  constructor(options: WorkQueueOptions = {}) {
    checkOptions(options, { ...PACE_RULES, clock: is.object, observer: is.object });
    checkPace(options);
    const { initialMs = 5, maxMs = 1_000_000 } = options.backoff ?? {};
    this.#clock = options.clock ?? systemClock;
    this.#backoff = (failures) => exponentialBackoff(failures, initialMs, maxMs);
    this.#bucket = options.rateLimit && new TokenBucket(options.rateLimit);
    this.#observer = options.observer;
  }

  /** The number of keys that wait for a worker. Delayed and running ones do not count. */
  get size(): number {
    return this.#ready.high.size + this.#ready.low.size;
  }

  /** @internal */
  sizeAt(priority: Priority): number {
    return this.#ready[priority].size;
  }

  /**
   * Asks for work on a key. One that is waiting keeps the earlier time and the higher priority; one that is running
   * runs again afterwards. After `shutdown()` it does nothing.
   */
  add(key: string, options?: AddOptions): void {
    checkArgument('key', key, is.string);
    if (options !== undefined) checkOptions(options, ADD_RULES);
    if (this.#state !== 'open') return;
    let item = this.#items.get(key);
    if (!item) {
      this.#items.set(key, (item = new Item(key)));
      this.#idle.push(item);
    }
    const now = this.#clock.now();
    const dueAt = Math.min(item.dueAt, now + (options?.delayMs ?? 0));
    const priority = item.priority === 'high' ? 'high' : (options?.priority ?? 'high');
    if (dueAt === item.dueAt && priority === item.priority) return;
    this.#unplace(item);
    item.dueAt = dueAt;
    item.priority = priority;
    if (item.state === 'running') return;
    this.#place(item, now);
    this.#dispatch(now);
  }

  /** Waits for a key, which is the caller's until `done` or `retry`. Resolves to `undefined` after `shutdown()`. */
  async take(options?: { readonly signal?: AbortSignal | undefined }): Promise<string | undefined> {
    if (options !== undefined) checkOptions(options, { signal: is.signal });
    options?.signal?.throwIfAborted();
    const key = this.#takers.size === 0 ? this.#handOut(this.#clock.now()) : undefined;
    return key ?? this.#waitForKey(options?.signal);
  }

  /** Hands a key back, and forgets its failures. With `requeueAfterMs` it returns after that long at the latest. */
  done(key: string, options?: { readonly requeueAfterMs?: number | undefined }): void {
    if (options !== undefined) checkOptions(options, { requeueAfterMs: isDelay });
    const item = this.#running(key);
    item.failures = 0;
    this.#finish(item, options?.requeueAfterMs ?? NEVER);
  }

  /** Hands a key back as failed. It returns after its backoff, or sooner if it is added. */
  retry(key: string): void {
    const item = this.#running(key);
    this.#finish(item, this.#backoff(++item.failures));
  }

  /** How often a key has been handed to `retry` since it was last `done`. */
  failures(key: string): number {
    return this.#items.get(key)?.failures ?? 0;
  }

  /**
   * Accepts no more keys, drops the waiting ones, and resolves when every running key has been handed back.
   * With `drain`, the keys that are due are still handed out first, so the workers must carry on.
   */
  async shutdown(options: { readonly drain?: boolean | undefined } = {}): Promise<void> {
    checkOptions(options, { drain: is.boolean });
    const now = this.#clock.now();
    this.#state = options.drain && this.#state !== 'shut' ? 'draining' : 'shut';
    for (const item of this.#items.values()) {
      if (item.state === 'running') continue;
      this.#unplace(item);
      this.#place(item, now);
    }
    const empty = new Promise<void>((resolve) => this.#onEmpty.push(resolve));
    this.#dispatch(now);
    await empty;
  }

  /** Shuts the queue down at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.shutdown();
  }

  #waitForKey(signal: AbortSignal | undefined): Promise<string | undefined> {
    return new Promise((resolve, reject) => {
      const taker = (key: string | undefined): void => {
        unsubscribe();
        resolve(key);
      };
      const unsubscribe = onAbort(signal, (reason) => {
        this.#takers.delete(taker);
        reject(reason);
      });
      this.#takers.add(taker);
      this.#dispatch(this.#clock.now());
    });
  }

  #running(key: string): Item {
    const item = this.#items.get(key);
    if (item?.state !== 'running') throw invalidArgument('key', 'one from take() that was not handed back yet', key);
    return item;
  }

  #finish(item: Item, delayMs: number): void {
    const now = this.#clock.now();
    if (delayMs !== NEVER && this.#state === 'open') {
      item.dueAt = Math.min(item.dueAt, now + delayMs);
      if (item.takenAs === 'high') item.priority = 'high';
    }
    this.#place(item, now);
    this.#dispatch(now);
  }

  /** Puts an item that is in no list or heap where it belongs. */
  #place(item: Item, now: number): void {
    if (item.dueAt <= now && this.#state !== 'shut') {
      if (item.state !== 'ready') this.#observer?.onReady();
      item.state = 'ready';
      this.#ready[item.priority].push(item);
    } else if (item.dueAt !== NEVER && this.#state === 'open') {
      if (item.state !== 'delayed') this.#observer?.onDelayed();
      item.state = 'delayed';
      this.#delayed.push(item);
    } else {
      item.state = 'idle';
      item.dueAt = NEVER;
      this.#idle.push(item);
    }
  }

  #unplace(item: Item): void {
    if (item.state === 'idle') this.#idle.remove(item);
    else if (item.state === 'ready') this.#ready[item.priority].remove(item);
    else if (item.state === 'delayed') this.#delayed.remove(item);
  }

  /** Brings everything up to date: called after every change, and by the timer. */
  #dispatch(now: number): void {
    for (let item; (item = this.#delayed.first) && item.dueAt <= now;) {
      this.#delayed.remove(item);
      this.#place(item, now);
    }
    for (let item; (item = this.#idle.first) && this.#idle.size > this.#items.size * IDLE_SHARE;) {
      this.#idle.remove(item);
      this.#items.delete(item.key);
    }
    const isOver = this.#state === 'shut' || (this.#state === 'draining' && this.#items.size === 0);
    for (const taker of this.#takers) {
      const key = this.#handOut(now);
      if (key === undefined && !isOver) break;
      this.#takers.delete(taker);
      taker(key);
    }
    if (isOver && this.#items.size === 0) for (const resolve of this.#onEmpty.splice(0)) resolve();
    const tokenAt = this.#takers.size > 0 && this.size > 0 ? this.#bucket?.availableAt : undefined;
    this.#wakeAt(Math.min(this.#delayed.first?.dueAt ?? NEVER, tokenAt ?? NEVER), now);
  }

  #handOut(now: number): string | undefined {
    const { high, low } = this.#ready;
    if (this.size === 0 || (this.#bucket && this.#bucket.availableAt > now)) return undefined;
    const item = low.first && (!high.first || ++this.#turns % LOW_TURN === 0) ? low.first : high.first;
    if (!item) return undefined;
    this.#ready[item.priority].remove(item);
    this.#bucket?.take(now);
    this.#observer?.onTaken(now - item.dueAt);
    item.state = 'running';
    item.takenAs = item.priority;
    item.priority = 'low';
    item.dueAt = NEVER;
    return item.key;
  }

  #wakeAt(dueAt: number, now: number): void {
    if (dueAt === (this.#timer?.dueAt ?? NEVER)) return;
    this.#timer?.cancel();
    this.#timer = undefined;
    if (dueAt === NEVER) return;
    const cancel = this.#clock.after(dueAt - now, () => {
      this.#timer = undefined;
      // A timer may fire a fraction of a millisecond early.
      this.#dispatch(Math.max(this.#clock.now(), dueAt));
    });
    this.#timer = { dueAt, cancel };
  }
}
