import type { HeardDelta } from './cache.js';
import { toEvent, type StatusEvent, type WatchEvent } from './events.js';
import { keyIn, keyText } from './key.js';

/** How many changes may wait before further ones are merged. */
const MERGE_THRESHOLD = 1024;

/**
 * The events that one iterator has yet to read. It never holds up the cache: past a threshold, it merges the changes
 * of each key, so that it holds a few for each key at most, and what the consumer reads is still a true history.
 */
export class EventQueue<T> {
  /** Read from the end, newest first. */
  #reading: (HeardDelta<T> | StatusEvent)[] = [];
  #arrived: (HeardDelta<T> | StatusEvent)[] = [];
  /** Newer than all the above. Each key has one change, or a delete and then an add. */
  readonly #merged = new Map<string, HeardDelta<T>[]>();
  /** Newer still: the last of each type. */
  readonly #mergedStatus = new Map<string, StatusEvent>();
  #wake: (() => void) | undefined;

  push(item: HeardDelta<T> | StatusEvent): void {
    this.#wake?.();
    const isMerging = this.#merged.size + this.#mergedStatus.size > 0;
    if (!isMerging && this.#reading.length + this.#arrived.length < MERGE_THRESHOLD) {
      this.#arrived.push(item);
    } else if ('type' in item) {
      this.#mergedStatus.set(item.type, item);
    } else {
      const key = keyText(keyIn(item));
      const waiting = this.#merged.get(key) ?? [];
      const last = waiting.pop();
      waiting.push(...(last ? merge(last, item) : [item]));
      if (waiting.length > 0) this.#merged.set(key, waiting);
      else this.#merged.delete(key);
    }
  }

  /** Gives the events as they come, until `signal` aborts. */
  async *read(signal: AbortSignal): AsyncGenerator<WatchEvent<T> | StatusEvent> {
    signal.addEventListener('abort', () => this.#wake?.());
    while (!signal.aborted) {
      const item = this.#shift();
      if (item) yield 'type' in item ? item : toEvent(item);
      else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  #shift(): HeardDelta<T> | StatusEvent | undefined {
    if (this.#reading.length === 0) {
      this.#reading = [this.#arrived, ...this.#merged.values(), ...this.#mergedStatus.values()].flat().reverse();
      this.#arrived = [];
      this.#merged.clear();
      this.#mergedStatus.clear();
    }
    return this.#reading.pop();
  }
}

/** The shortest history that has the same effect as two changes of one key. */
function merge<T>(first: HeardDelta<T>, second: HeardDelta<T>): HeardDelta<T>[] {
  if (!first.next) return [first, second];
  if (second.next) return [{ ...second, previous: first.previous }];
  return first.previous ? [second] : [];
}
