import { explain, type CacheHandle, type Doubt } from '../caches/cache/index.js';
import { ReadRecord, ReadTracker } from '../caches/compose/index.js';
import { KubeError } from '../base/errors/index.js';
import type { Clock } from '../base/time/index.js';

/** A cache that starts or reconnects is back sooner than this. */
const REPORT_AFTER_MS = 5000;

/** The parts of a run that this needs. */
interface Parts {
  readonly clusterName: string | undefined;
  readonly clock: Clock;
  /** Something that was read for `key` has changed, or may be known now. The work on `key` may still be running. */
  readonly onChange: (key: string) => void;
  /** Hears, once, of the objects that stay put off. */
  readonly onError: (error: KubeError) => void;
}

/** An object whose reconciles have been put off, one after another. */
interface PutOff {
  readonly since: number;
  doubt: Doubt;
  isReported: boolean;
}

/** What the last reconcile of each object has read, and which reconciles wait for an answer. */
export class Reads {
  readonly #parts: Parts;
  readonly #tracker = new ReadTracker({ need: 'current', onRead: refuseStopped });
  readonly #records = new Map<string, ReadRecord>();
  readonly #putOff = new Map<string, PutOff>();
  #cancelReport: (() => void) | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** The caches of which some read is on record. */
  get caches(): CacheHandle<unknown>[] {
    return [...this.#tracker.inputs.keys()];
  }

  /** Whether any reconcile has read Secrets, or what is made of them. */
  get sawSecrets(): boolean {
    return this.#tracker.sawSecrets;
  }

  /** How many objects are put off for each cache, with the code of the reason. */
  get putOff(): { cache: string; reason: string; count: number }[] {
    return byCause(this.#putOff).map(({ doubt, keys }) => ({
      cache: doubt.cache.description.name,
      reason: explain(doubt).cause.code,
      count: keys.length,
    }));
  }

  /** Runs `work`, whose reads take the place of those that were made for `key` before. */
  async track<R>(key: string, work: (record: ReadRecord) => Promise<R>): Promise<R> {
    const { clusterName, onChange } = this.#parts;
    const last = this.#records.get(key);
    const record: ReadRecord = new ReadRecord(
      this.#tracker,
      () => this.#records.get(key) === record && onChange(key),
      clusterName,
    );
    this.#records.set(key, record);
    try {
      return await work(record);
    } finally {
      // Only now, so that the caches which both have read stay in use.
      last?.release();
      this.#noteOutcome(key, record.blockedBy);
    }
  }

  forget(key: string): void {
    this.#records.get(key)?.release();
    this.#records.delete(key);
    this.#noteOutcome(key, undefined);
  }

  forgetAll(): void {
    for (const key of this.#records.keys()) this.forget(key);
  }

  #noteOutcome(key: string, doubt: Doubt | undefined): void {
    const { clock } = this.#parts;
    if (doubt) {
      this.#putOff.set(key, { since: clock.now(), isReported: false, ...this.#putOff.get(key), doubt });
      this.#cancelReport ??= clock.after(REPORT_AFTER_MS, () => this.#report());
    } else if (this.#putOff.delete(key) && this.#putOff.size === 0) {
      this.#cancelReport?.();
      this.#cancelReport = undefined;
    }
  }

  /** One error for each cause, since a cache that fails can put off thousands of objects. */
  #report(): void {
    const { clock, onError } = this.#parts;
    const unreported = [...this.#putOff].filter(([, { isReported }]) => !isReported);
    const due = unreported.filter(([, { since }]) => clock.now() - since >= REPORT_AFTER_MS);
    this.#cancelReport =
      due.length < unreported.length ? clock.after(REPORT_AFTER_MS, () => this.#report()) : undefined;
    for (const [, putOff] of due) putOff.isReported = true;
    for (const { doubt, keys } of byCause(due)) {
      const [key = ''] = keys;
      const { reason, cause } = explain(doubt);
      const subject =
        keys.length > 1 ? `The reconciles of ${key} and ${keys.length - 1} more are` : `The reconcile of ${key} is`;
      onError(new KubeError('NOT_SYNCED', `${subject} put off, because ${reason}`, { cause, key }));
    }
  }
}

function byCause(putOffs: Iterable<[string, PutOff]>): { doubt: Doubt; keys: string[] }[] {
  const groups = new Map<object, { doubt: Doubt; keys: string[] }>();
  for (const [key, { doubt }] of putOffs) {
    const cause = doubt.failure ?? doubt.cache;
    const group = groups.get(cause) ?? { doubt, keys: [] };
    groups.set(cause, group);
    group.keys.push(key);
  }
  return [...groups.values()];
}

/** A stopped cache answers from the past, and would never cause another reconcile. */
function refuseStopped({ cache }: CacheHandle<unknown>): void {
  if (cache.state === 'stopped') throw new KubeError('STOPPED', `${cache.description.title} was stopped`);
}
