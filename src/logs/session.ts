import { LRUCache } from 'lru-cache';
import { abortable, Scope } from '../base/cancellation/index.js';
import { formatDuration, Watchdog } from '../base/time/index.js';
import type { Cluster } from '../client/cluster/index.js';
import type { Cursor } from './cursor.js';
import type { LogEntry } from './entries.js';
import type { LogOptions } from './options.js';

/** Once the caller is finishing, a server or a node that is out of reach holds it up for no longer than this. */
const PATIENCE_MS = 15_000;

/** What the parts of one call share: its lifetime, its news, and the way to its reader. Aborting it fails the call. */
export class LogSession extends Scope {
  readonly cluster: Cluster;
  readonly options: LogOptions;
  /** The caller wants what has been written so far, and no more. */
  isFinishing = false;
  /** Whether the server has ever given us a log. */
  hasReadLog = false;
  /**
   * Where each container's log was left, by name. A log is asked for by name too, so after a StatefulSet has replaced a
   * pod, the first lines of the new one may have come as the last of the old one.
   */
  readonly cursors = new LRUCache<string, Promise<Cursor>>({ max: 1000 });
  readonly #listeners = new Set<() => void>();
  #isNewsDue = false;
  readonly #batches: { readonly entries: readonly LogEntry[]; readonly taken: () => void }[] = [];
  #wakeReader: (() => void) | undefined;

  /** `options.until` must not reject. */
  constructor(cluster: Cluster, options: LogOptions) {
    super(options.signal, cluster.signal);
    this.cluster = cluster;
    this.options = options;
    void options.until?.then(() => {
      this.isFinishing = true;
      this.changed();
      this.#wakeReader?.();
    });
  }

  /** Has all who wait look again. Many changes come in one go, so they look once after them. */
  changed(): void {
    if (this.#isNewsDue) return;
    this.#isNewsDue = true;
    queueMicrotask(() => {
      this.#isNewsDue = false;
      for (const listener of [...this.#listeners]) listener();
    });
  }

  /** Calls `listener` after each change. Returns the function that unsubscribes. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Resolves when `holds` does, or after `atMostMs`. */
  async until(holds: () => boolean, atMostMs = Infinity): Promise<void> {
    using scope = new Scope(this.signal);
    const held = new Promise<void>((resolve) => {
      if (holds()) resolve();
      scope.defer(this.onChange(() => holds() && resolve()));
      if (atMostMs < Infinity) scope.defer(this.cluster.clock.after(atMostMs, resolve));
    });
    await abortable(held, scope.signal);
  }

  /** Resolves when the reader has taken the entries. Each stream waits for that, which is what bounds the memory. */
  async deliver(entries: readonly LogEntry[]): Promise<void> {
    if (entries.length === 0) return;
    const delivered = new Promise<void>((taken) => this.#batches.push({ entries, taken }));
    this.#wakeReader?.();
    await abortable(delivered, this.signal);
  }

  /** All that is delivered, until `work` is done. */
  async *entriesOf(work: Promise<unknown>): AsyncGenerator<LogEntry> {
    let isDone = false as boolean;
    void work.then(() => {
      isDone = true;
      this.#wakeReader?.();
    }, this.abort);
    while (!isDone) {
      const batch = this.#batches.shift();
      if (!batch && !(await this.#isWokenInTime())) {
        const message = `Lines may be missing: nothing more could be read for ${formatDuration(PATIENCE_MS)}`;
        yield { type: 'gap', namespace: this.options.namespace ?? '', message };
        return;
      }
      for (const entry of batch?.entries ?? []) {
        this.throwIfEnded();
        yield entry;
      }
      batch?.taken();
    }
  }

  /** Only the time in which the reader waits counts against the nodes, so a slow one loses nothing. */
  async #isWokenInTime(): Promise<boolean> {
    let answer!: (isInTime: boolean) => void;
    const answered = new Promise<boolean>((resolve) => (answer = resolve));
    this.#wakeReader = () => answer(true);
    using _patience = this.isFinishing ? new Watchdog(this.cluster.clock, PATIENCE_MS, () => answer(false)) : undefined;
    return await abortable(answered, this.signal);
  }
}
