import type { CacheHandle } from '../cache/index.js';
import { ReadTracker, type ReadRecord } from '../compose/index.js';
import { KubeError } from '../errors/index.js';

/** What the last reconcile of each object has read through `context.read`. */
export class Reads {
  readonly #tracker = new ReadTracker({ onRead: refuseStopped });
  readonly #records = new Map<string, ReadRecord>();
  readonly #clusterName: string | undefined;
  readonly #onChange: (key: string) => void;

  /** `onChange` hears when something that was read for `key` changes or syncs, even while that work is running. */
  constructor(clusterName: string | undefined, onChange: (key: string) => void) {
    this.#clusterName = clusterName;
    this.#onChange = onChange;
  }

  /** The caches of which some read is on record. */
  get caches(): CacheHandle<unknown>[] {
    return this.#tracker.inputs;
  }

  /** Whether any reconcile has read Secrets, or what is made of them. */
  get sawSecrets(): boolean {
    return this.#tracker.sawSecrets;
  }

  /** Runs `work`, whose reads take the place of those that were made for `key` before. */
  async track<R>(key: string, work: (record: ReadRecord) => Promise<R>): Promise<R> {
    const last = this.#records.get(key);
    const record = this.#tracker.begin(() => {
      if (this.#records.get(key) === record) this.#onChange(key);
    }, this.#clusterName);
    this.#records.set(key, record);
    try {
      return await work(record);
    } finally {
      // Only now, or the indexes that both need would be built again.
      last?.release();
    }
  }

  forget(key: string): void {
    this.#records.get(key)?.release();
    this.#records.delete(key);
  }

  forgetAll(): void {
    for (const key of this.#records.keys()) this.forget(key);
  }
}

/** A stopped cache answers from the past, and would never cause another reconcile. */
function refuseStopped({ cache }: CacheHandle<unknown>): void {
  if (cache.state === 'stopped') throw new KubeError('STOPPED', `${cache.description.title} was stopped`);
}
