// The way from a handle to its listeners. The cache changes at once, however large the change. Listeners hear of it
// in slices, between which the event loop turns, and they may come and go meanwhile.
import { asHeard, type Batch, type HeardDelta } from './cache.js';
import { whenSettled } from './propagation.js';

/** How many changes are delivered in one turn: a few milliseconds of work for ordinary listeners. */
const SLICE = 500;

/** A listener or an iterator. */
export interface Receiver<T> {
  /** Hears of one change. It must not throw. */
  receive(delta: HeardDelta<T>): void;
}

/** What one handle has yet to tell, in order. */
export class Delivery<T> {
  /** Each receiver with its position: the number of batches from before it joined. */
  readonly #receivers = new Map<Receiver<T>, number>();
  /** Each step of each of these is one delivery. */
  readonly #queue: Iterator<void>[] = [];
  #batches = 0;
  /** How many entries have been queued since the last slice. */
  #arrived = 0;
  /** Whether the last slice has left something in the queue. */
  #isBehind = false;
  #isBusy = false;
  #nextTurn: NodeJS.Immediate | undefined;

  /** Whether anything has yet to be told. */
  get isPending(): boolean {
    return this.#queue.length > 0;
  }

  /** Adds a receiver of the batches from now on. The cache reflects the earlier ones, even those still queued. */
  join(receiver: Receiver<T>): () => void {
    this.#receivers.set(receiver, this.#batches);
    return () => this.#receivers.delete(receiver);
  }

  /** Queues a batch for those who have joined. */
  send(batch: Batch<T>): void {
    if (this.#receivers.size === 0) return;
    // One large change is spread over turns. What comes on top of that counts in full, or the queue could grow for ever.
    if (this.#isBehind && Array.isArray(batch)) this.#arrived += batch.length;
    this.#enqueue(this.#deliver(batch, ++this.#batches));
  }

  /** Calls `tell` after all that is queued now. It must not throw. */
  afterQueued(tell: () => void): void {
    this.#enqueue({
      next() {
        tell();
        return { done: true, value: undefined };
      },
    });
  }

  /** Runs `tell` now. What it causes is delivered after it, and not in the middle of it. */
  hold(tell: () => void): void {
    const wasBusy = this.#isBusy;
    this.#isBusy = true;
    tell();
    this.#isBusy = wasBusy;
    if (this.#queue.length > 0) whenSettled(this.#drain);
  }

  /** Drops all that is queued. */
  clear(): void {
    this.#receivers.clear();
    this.#queue.length = 0;
    clearImmediate(this.#nextTurn);
    this.#nextTurn = undefined;
  }

  *#deliver(batch: Batch<T>, number: number): Generator<void> {
    for (const written of batch) {
      const delta = asHeard(written);
      if (!delta) continue;
      for (const [receiver, position] of this.#receivers) if (position < number) receiver.receive(delta);
      yield;
    }
  }

  #enqueue(steps: Iterator<void>): void {
    this.#queue.push(steps);
    this.#arrived++;
    whenSettled(this.#drain);
  }

  readonly #drain = (): void => {
    if (this.#isBusy || this.#nextTurn) return;
    this.#isBusy = true;
    // A slice grows with what has arrived meanwhile, or a storm of events could outrun the listeners for ever.
    const size = SLICE + this.#arrived;
    this.#arrived = 0;
    for (let delivered = 0, steps; delivered < size && (steps = this.#queue[0]);) {
      if (!steps.next().done) delivered++;
      else if (this.#queue[0] === steps) this.#queue.shift();
    }
    this.#isBusy = false;
    this.#isBehind = this.#queue.length > 0;
    if (!this.#isBehind) return;
    this.#nextTurn = setImmediate(() => {
      this.#nextTurn = undefined;
      whenSettled(this.#drain);
    });
  };
}
