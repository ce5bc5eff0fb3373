// The keys of a derived cache: how each is computed, and what its last run has left.
import { notAsync, type KubeError } from '../../base/errors/index.js';
import { freezeDeep, isSameValue } from '../../base/formats/index.js';
import { Stores, type CacheDelta, type CacheKey } from '../cache/index.js';
import type { Departure, Entry, Identity } from '../store/index.js';
import type { Read } from './reader.js';
import type { ReadRecord } from './tracker.js';

/** How to compute one key. */
export interface Job<T> {
  /** The uid and the labels to keep beside the output. */
  readonly identity: Identity;
  /** Set if what it is computed from is not known. It is then not run. */
  readonly failure?: KubeError | undefined;
  readonly run: (read: Read) => T | undefined;
}

/** What is kept for one key, whether or not it has an output. */
export interface Slot {
  readonly key: CacheKey;
  record: ReadRecord | undefined;
  /** Why the source has lost what the key was computed from, since the last run. */
  departure: Departure | undefined;
}

/** Runs a job, and gives what its key is to hold. `onThrow` hears of a throw that is the function's own fault. */
export function runJob<T>(
  { identity, failure, run }: Job<T>,
  record: ReadRecord,
  previous: Entry<T> | undefined,
  onThrow: (thrown: unknown) => KubeError,
): Entry<T> | undefined {
  const last = previous?.identity.uid === identity.uid ? previous : undefined;
  let object: T | undefined;
  try {
    if (!failure) object = freezeDeep(notAsync(run(record.read)));
    if (last && isSameValue(object, last.object)) object = last.object;
  } catch (thrown) {
    if (!record.isBlocked) failure = onThrow(thrown);
  }
  failure ??= record.blockedBy?.failure;
  if (failure) return { identity, object: last?.object, failure };
  // What has to wait for an input stays as it was, and the status says that it is stale.
  if (record.isBlocked) return last && { ...last, identity };
  return object === undefined ? undefined : { identity, object };
}

/** The objects of a derived cache. */
export class Outputs<T> extends Stores<T> {
  #written: CacheDelta<T>[] = [];

  /** Sets or removes the output of one key. `departure` is why an output goes, if one does. */
  write(key: CacheKey, next: Entry<T> | undefined, departure: Departure, isCutOff = false): void {
    const { cluster } = key;
    let previous = this.entry(key);
    // An input that returns with a new uid is a delete and then an add, here as in its own cache.
    if (previous && (!next || previous.identity.uid !== next.identity.uid)) {
      this.#written.push({ cluster, previous, next: undefined, departure });
      this.remove(key);
      previous = undefined;
    }
    if (!next) return;
    const isSame = previous !== undefined && previous.object === next.object && previous.failure === next.failure;
    if (isSame && isSameValue(previous?.identity.labels, next.identity.labels)) return;
    this.#written.push({ cluster, previous, next, silent: isSame || undefined, isCutOff });
    this.put(cluster, next);
  }

  /** What the writes since the last call have changed. */
  takeChanges(): CacheDelta<T>[] {
    const written = this.#written;
    this.#written = [];
    return written;
  }
}
