// Tells when a program has done all that it will do about a step. Timers never run out, since watches and Leases are
// renewed for ever. So a program counts as quiet once it has changed nothing for long enough.
import { formatDuration } from '../../base/time/index.js';
import type { ManualClock } from '../clock/manual-clock.js';
import type { Edit } from './fields.js';

/** A patient run waits this long, and then for every timer that was set by the last change. */
const PATIENT_MS = 300_000;
/** A quick run waits this much longer than a patient one had to. What it finds is confirmed by a patient run. */
const QUICK_MS = 2_000;
/** A program that writes the time more often than this is more likely answering its own writes. */
const HEARTBEAT_MS = 5_000;
/** A time of day, or seconds or milliseconds since 1970. */
const TIME = /\d\d:\d\d:\d\d|\b1[89]\d{8}(\d{3})?\b/;
const SLICE_MS = 60_000;
/** Past these, in one step, a program is taken to go on for ever. */
const MOST = { changesOfOne: 100, changes: 2_000, callsAtOnce: 5_000 };

/** How long to wait. */
interface Patience {
  readonly horizonMs: number;
  readonly ignore: RegExp | undefined;
  /** The `lulls` of a patient run, which make this one quick. */
  readonly lulls: readonly number[] | undefined;
}

/** Moves the clock of one run. */
export class Quiet {
  /** For each step, the longest pause that was followed by a change. */
  readonly lulls: number[] = [];
  readonly #clock: ManualClock;
  readonly #patience: Patience;
  readonly #onRestless: (why: string) => void;
  readonly #changes = new Map<string, { at: number; count: number }>();
  #step = 0;
  /** What was changed last, in words. */
  #latest = '';
  #activity = { at: 0, count: 0 };
  #calls = { at: 0, count: 0 };

  constructor(clock: ManualClock, patience: Patience, onRestless: (why: string) => void) {
    this.#clock = clock;
    this.#patience = patience;
    this.#onRestless = onRestless;
  }

  /** Starts counting anew. */
  begin(step: number): void {
    this.#step = step;
    this.#changes.clear();
    this.#activity = { at: this.#clock.now(), count: 0 };
  }

  /** Notes that the object with this label has changed. False for a heartbeat, which may go on for ever. */
  noteChange(label: string, edits: readonly Edit[]): boolean {
    const [at, { ignore }] = [this.#clock.now(), this.#patience];
    const last = this.#changes.get(label) ?? { at: this.#activity.at, count: 0 };
    const ticks = ({ path, before, after }: Edit): boolean =>
      [before, after].every((value) => value && (TIME.test(value) || (ignore && path.search(ignore) >= 0)));
    const isHeartbeat =
      at - last.at >= HEARTBEAT_MS && edits.every((edit) => !edit.path.startsWith('spec.') && ticks(edit));
    this.#changes.set(label, { at, count: last.count + (isHeartbeat ? 0 : 1) });
    if (isHeartbeat) return false;

    this.lulls[this.#step] = Math.max(this.lulls[this.#step] ?? 0, at - this.#activity.at);
    this.noteActivity();
    const edit = edits.find((edit) => edit.before && edit.after && !ticks(edit)) ?? edits[0];
    this.#latest = edit?.before && edit.after ? `${label} (${edit.path})` : label;
    if (last.count >= MOST.changesOfOne) this.#onRestless(`it keeps changing ${this.#latest}`);
    else if (this.#activity.count > MOST.changes) this.#onRestless(`it makes over ${MOST.changes} changes in a step`);
    return true;
  }

  /** Notes something that the program may take a while to answer, such as its own start. */
  noteActivity(): void {
    this.#activity = { at: this.#clock.now(), count: this.#activity.count + 1 };
  }

  /** Notes a request or a timer of the program's. A loop of those that takes no time would stop the clock. */
  noteCall(): void {
    const at = this.#clock.now();
    this.#calls = { at, count: at === this.#calls.at ? this.#calls.count + 1 : 1 };
    if (this.#calls.count > MOST.callsAtOnce) this.#onRestless('it loops without a pause');
  }

  /** Resolves when the program is quiet. `recoveryMs` is the time that it is given to get over a fault. */
  async wait(recoveryMs: number, isOver: () => boolean): Promise<void> {
    const { horizonMs, lulls } = this.#patience;
    const clock = this.#clock;
    const began = clock.now();
    await clock.advance(0);
    for (let seen, end = 0; !isOver();) {
      if (seen !== this.#activity) {
        seen = this.#activity;
        const quick = seen.at + (lulls?.[this.#step] ?? 0) + QUICK_MS + recoveryMs;
        end = lulls ? quick : Math.max(quick + PATIENT_MS, clock.now() + clock.lastTimerWithin(horizonMs));
      }
      if (seen.at - began > 2 * horizonMs)
        this.#onRestless(`it still changes ${this.#latest} after ${formatDuration(2 * horizonMs)}`);
      else if (clock.now() >= end) return;
      else await clock.advance(Math.min(Math.ceil(end - clock.now()), SLICE_MS));
    }
  }
}
