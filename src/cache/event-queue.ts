import type { CacheDelta } from './cache.js';
import { keyIn, keyText } from './key.js';

/** How many changes may wait before further ones are merged. */
const MERGE_THRESHOLD = 1024;

/**
 * The changes that one iterator has yet to read. It never holds up the cache: past a threshold, it merges the changes
 * of each key, so that it holds a few for each key at most, and what the consumer reads is still a true history.
 */
export class EventQueue<T> {
  /** Read from the end, newest first. */
  #reading: CacheDelta<T>[] = [];
  #arrived: CacheDelta<T>[] = [];
  /** Newer than all the above. Each key has one change, or a delete and then an add. */
  readonly #merged = new Map<string, CacheDelta<T>[]>();

  push(delta: CacheDelta<T>): void {
    if (this.#merged.size === 0 && this.#reading.length + this.#arrived.length < MERGE_THRESHOLD) {
      this.#arrived.push(delta);
      return;
    }
    const key = keyText(keyIn(delta));
    const waiting = this.#merged.get(key) ?? [];
    const last = waiting.pop();
    waiting.push(...(last ? merge(last, delta) : [delta]));
    if (waiting.length > 0) this.#merged.set(key, waiting);
    else this.#merged.delete(key);
  }

  shift(): CacheDelta<T> | undefined {
    if (this.#reading.length === 0) {
      this.#reading = [this.#arrived, ...this.#merged.values()].flat().reverse();
      this.#arrived = [];
      this.#merged.clear();
    }
    return this.#reading.pop();
  }
}

/** The shortest history that has the same effect as two changes of one key. */
function merge<T>(first: CacheDelta<T>, second: CacheDelta<T>): CacheDelta<T>[] {
  if (!first.next) return [first, second];
  if (second.next) return [{ ...second, previous: first.previous }];
  return first.previous ? [second] : [];
}
