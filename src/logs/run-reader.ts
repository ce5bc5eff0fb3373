// Reads the log of one run, one request at a time, and notices what the kubelet leaves out without a word.
//
// The kubelet serves only a log's newest file. An open stream moves on to the next file at a rotation, but one that has
// fallen two rotations behind skips a file, and then sends the newest one twice.
import { Scope } from '../base/cancellation/index.js';
import { every, formatDuration, formatTimestamp } from '../base/time/index.js';
import { kubeletError, type ContainerLog } from './container-log.js';
import type { Cursor } from './cursor.js';
import { LineSplitter, toMilliseconds, toNanoseconds, type StampedLine } from './lines.js';
import type { Run } from './runs.js';

/** The kubelet looks every 10 s for logs to rotate, so a file that went by unseen spans more than this. */
const SHORTEST_FILE_MS = 8000;
/** A line can be stamped earlier than the one before it, so an answer begins this much before the place. */
const OVERLAP_MS = 5000;
/** After this much silence, we ask whether the stream has missed something. */
const QUIET_MS = 60_000;

/** How a request went. With `displaced`, the answer lacks the last line that was read: it is from another file. */
export type Reading = 'new lines' | 'nothing new' | 'displaced' | 'interrupted';

/** One request. */
interface ReadOptions {
  readonly previous: boolean;
  readonly follow: boolean;
}

/** The reader of one run. */
export class RunReader {
  /** As it was last seen. */
  run: Run;
  /** Whether the cursor's place is in this run's log. Otherwise it is in an earlier run's, or an earlier file's. */
  isAnchored = false;
  readonly #log: ContainerLog;
  readonly #cursor: Cursor;
  readonly #startedAt: number;
  /** Earlier lines are not wanted. */
  #from: bigint | undefined;
  #tailLines: number | undefined;
  /** A line without its line break, which may be yet to come. */
  #unfinished: StampedLine | undefined;
  /** For how long since the last line a stream has been open, with nothing to say. */
  #listenedMs = 0;
  #fileStart: { readonly at: bigint | undefined; readonly askedAt: number } | undefined;
  /** The first line after a skipped file. If it comes again, so does all that followed it. */
  #afterSkip: StampedLine | undefined;
  #lastLine: StampedLine | undefined;

  constructor(log: ContainerLog, run: Run, cursor: Cursor, tailLines: number | undefined) {
    const { since } = log.session.options;
    this.run = run;
    this.#log = log;
    this.#cursor = cursor;
    this.#from = since && toNanoseconds(since.getTime());
    this.#tailLines = tailLines;
    // Whoever asks for the tail does not miss what came between the start and the first line.
    this.#startedAt = tailLines === undefined ? run.startedAt || 0 : 0;
  }

  /** The run as it is now, if its log can still be asked for. */
  latest(): Run | undefined {
    const run = this.#log.runs.find(({ number }) => number === this.run.number);
    this.run = run ?? this.run;
    return this.#log.pod.isGone ? undefined : run;
  }

  /** Whether we were listening up to that time, or all but for less than a file can span. */
  hasListenedUntil(ms: number): boolean {
    return ms - this.#readUntilMs - this.#listenedMs < SHORTEST_FILE_MS;
  }

  /**
   * A pause that we did not sit through may be a file that we did not get, unless the newest file began before it.
   * Reports a gap if the pause up to `ms` is such a one, and says whether it is.
   */
  async checkPause(ms: number, previous: boolean): Promise<boolean> {
    if (Number.isNaN(ms) || this.hasListenedUntil(ms)) return false;
    const now = this.#log.session.cluster.clock.now();
    if (!this.#fileStart || now - this.#fileStart.askedAt >= SHORTEST_FILE_MS) {
      this.#fileStart = { askedAt: now, at: await this.#log.firstTime({ previous }) };
    }
    const { at } = this.#fileStart;
    if (at !== undefined && toMilliseconds(at) <= this.#readUntilMs) return false;
    const pause = formatDuration(ms - this.#readUntilMs);
    await this.#log.gap(`there are none for ${pause}. It was silent, or the node has rotated them away`);
    return true;
  }

  /** Delivers the line that never got its line break, if there is one. */
  async flush(): Promise<void> {
    const line = this.#unfinished;
    this.#unfinished = undefined;
    if (!line) return;
    this.#cursor.advance(line.at);
    this.isAnchored = true;
    await this.#log.deliver([line]);
  }

  /** Makes one request, and delivers what is new in its answer. */
  async read(options: ReadOptions): Promise<Reading> {
    const { previous, follow } = options;
    const { session } = this.#log;
    await this.#findTail(previous);
    using scope = new Scope(session.signal);
    // A restart may have overtaken the request. If the new run is silent, no line would ever show that.
    const isOvertaken = (): boolean =>
      (!this.isAnchored || this.#cursor.isSeeking) && this.latest()?.isPrevious === true && !previous;
    if (follow) scope.defer(session.onChange(() => (session.isFinishing || isOvertaken()) && scope.abort()));

    const since = this.isAnchored ? toMilliseconds(this.#cursor.oldest) - OVERLAP_MS : this.#fromMs;
    const sinceTime = since > 0 ? formatTimestamp(new Date(since)) : undefined;
    this.#cursor.rewind();
    try {
      const query = { previous, follow, sinceTime };
      return await this.#log.request(query, scope.signal, (body) => this.#readAnswer(body, options, scope));
    } catch (error) {
      session.throwIfEnded();
      if (scope.signal.aborted) return 'interrupted';
      throw error;
    }
  }

  /** Turns `tailLines` into a time, which stays where it is, however many requests it takes. */
  async #findTail(previous: boolean): Promise<void> {
    if (this.#tailLines === undefined) return;
    const first = await this.#log.firstTime({ previous, tailLines: Math.max(1, this.#tailLines) });
    this.#from = first !== undefined && this.#tailLines === 0 ? first + 1n : first;
    this.#tailLines = undefined;
  }

  async #readAnswer(body: AsyncIterable<Buffer>, options: ReadOptions, scope: Scope): Promise<Reading> {
    const [log, cursor] = [this.#log, this.#cursor];
    const splitter = new LineSplitter();
    let hasNew = false;
    let hasPassedAny = false;
    for await (const chunk of this.#listen(body, options, scope)) {
      const fresh: StampedLine[] = [];
      for (const line of splitter.push(chunk)) {
        if (this.#beginsRepeat(line)) {
          await log.deliver(fresh.splice(0));
          cursor.rewind();
        }
        if (cursor.isSeeking && cursor.pass(line.at)) {
          hasPassedAny = true;
          await this.#noticeOverlap();
          continue;
        }
        if (cursor.isSeeking && this.isAnchored) return 'displaced';
        if (cursor.isSeeking && hasPassedAny) await log.gap('its timestamps went back');
        if (!this.isAnchored && line.at < (this.#from ?? line.at)) continue;
        if (!this.hasListenedUntil(toMilliseconds(line.at))) {
          await log.deliver(fresh.splice(0));
          if (await this.checkPause(toMilliseconds(line.at), options.previous)) this.#afterSkip = line;
        }
        cursor.advance(line.at);
        fresh.push(line);
        this.#lastLine = line;
        this.#unfinished = undefined;
        this.#listenedMs = 0;
        this.isAnchored = hasNew = true;
      }
      await log.deliver(fresh);
    }

    const { rest } = splitter;
    if (typeof rest === 'string' && rest) throw kubeletError(rest);
    if (cursor.isSeeking && this.isAnchored) return 'displaced';
    // The line without a break may itself be the cursor's place.
    if (typeof rest !== 'string' && cursor.isSeeking && cursor.pass(rest.at)) hasPassedAny = true;
    else if (typeof rest !== 'string' && rest.at >= (this.#from ?? 0n)) this.#unfinished = rest;
    if (!this.isAnchored && hasPassedAny) await log.gap('its runs could not be told apart');
    return hasNew ? 'new lines' : 'nothing new';
  }

  /** Whether the first line after a skipped file has come again. */
  #beginsRepeat({ at, text, isPartial }: StampedLine): boolean {
    const first = this.#afterSkip;
    if (at !== first?.at || this.#cursor.isSeeking) return false;
    if (at !== this.#cursor.newest) return true;
    // Neighbours can share a timestamp. But a twin right behind the first line is safe to drop, since the gap covers it.
    return first === this.#lastLine && text === first.text && !isPartial;
  }

  /** If this run's log has the place, then its lines were taken for an earlier run's, whose own were never read. */
  async #noticeOverlap(): Promise<void> {
    if (this.isAnchored || this.#cursor.isSeeking) return;
    this.isAnchored = true;
    await this.#log.gap('it restarted before its earlier run was read');
  }

  /** The chunks of an answer. It keeps the time spent waiting for them, and ends a stream that has died in silence. */
  async *#listen(body: AsyncIterable<Buffer>, options: ReadOptions, scope: Scope): AsyncGenerator<Buffer> {
    const { clock } = this.#log.session.cluster;
    const check = (): void => void this.#isLeftBehind(options, scope.signal).then((isIt) => isIt && scope.abort());
    const startWaiting = (): Scope => {
      const [waiting, since] = [new Scope(), clock.now()];
      waiting.defer(every(clock, QUIET_MS, check));
      waiting.defer(() => (this.#listenedMs += clock.now() - since));
      return waiting;
    };
    let waiting = startWaiting();
    try {
      for await (const chunk of body) {
        waiting.abort();
        yield chunk;
        waiting = startWaiting();
      }
    } finally {
      waiting.abort();
    }
  }

  /** To renew every quiet stream would be simpler, but after a rotation the new one could not find its place. */
  async #isLeftBehind({ previous }: ReadOptions, signal: AbortSignal): Promise<boolean> {
    if (this.latest()?.hasEnded !== false) return true;
    const last = await this.#log.firstTime({ previous, tailLines: 1 }, signal).catch(() => undefined);
    return last !== undefined && last > (this.#cursor.newest ?? 0n) && last >= (this.#from ?? 0n);
  }

  get #fromMs(): number {
    return toMilliseconds(this.#from ?? 0n);
  }

  /** Nothing that is wanted and unread is older than this. Infinity if nothing tells. */
  get #readUntilMs(): number {
    const known = Math.max(this.#startedAt, this.#fromMs);
    if (known <= 0 && !this.isAnchored) return Infinity;
    return Math.max(known, toMilliseconds(this.#cursor.newest ?? 0n));
  }
}
