import type { Change, WatchEvent } from '../reflector/index.js';

/** How many events may wait before further ones are merged. */
const MERGE_THRESHOLD = 1024;

/**
 * The events that one consumer has yet to read. It never holds up the cache: past a threshold, it merges the events of
 * each key, so that it holds a few for each key at most, and what the consumer reads is still a true history.
 */
export class EventQueue<T> {
  /** Read from the end, newest first. */
  #reading: WatchEvent<T>[] = [];
  #arrived: WatchEvent<T>[] = [];
  /** Newer than all the above. Each key has one event, or a DELETED and then an ADDED. */
  readonly #merged = new Map<string, WatchEvent<T>[]>();

  push({ key, event }: Change<T>): void {
    if (this.#merged.size === 0 && this.#reading.length + this.#arrived.length < MERGE_THRESHOLD) {
      this.#arrived.push(event);
      return;
    }
    const waiting = this.#merged.get(key) ?? [];
    const last = waiting.pop();
    waiting.push(...(last ? merge(last, event) : [event]));
    if (waiting.length > 0) this.#merged.set(key, waiting);
    else this.#merged.delete(key);
  }

  shift(): WatchEvent<T> | undefined {
    if (this.#reading.length === 0) {
      this.#reading = [this.#arrived, ...this.#merged.values()].flat().reverse();
      this.#arrived = [];
      this.#merged.clear();
    }
    return this.#reading.pop();
  }
}

/** The shortest history that has the same effect as two events of one key. */
function merge<T>(first: WatchEvent<T>, second: WatchEvent<T>): WatchEvent<T>[] {
  if (first.type === 'DELETED' || second.type === 'ADDED') return [first, second];
  if (first.type === 'ADDED') return second.type === 'DELETED' ? [] : [{ type: 'ADDED', object: second.object }];
  if (second.type === 'DELETED') return [second];
  return second.resync ? [first] : [{ type: 'MODIFIED', object: second.object, previous: first.previous }];
}
