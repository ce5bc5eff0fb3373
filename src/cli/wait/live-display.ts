import { every, formatDuration } from '../../base/time/index.js';
import { causeLines, type ObjectProgress, type WaitProgress } from '../../wait/index.js';
import type { Span } from '../output.js';
import { LiveRegion } from '../live-region.js';
import type { Session } from '../session.js';
import { stopwatch, styleOf, type Display } from './display.js';

const FRAME_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MARKS = { waiting: '·', done: '✓', failed: '✗' } as const;
/** One long name must not push every message off the screen. */
const WIDEST_COLUMN = 45;

/** For a terminal: a row for each object, redrawn in place. */
export function liveDisplay({ out, clock }: Session, elapsedMs: () => number, timeoutMs: number): Display {
  const region = new LiveRegion(out);
  let progress: WaitProgress | undefined;

  const footer = (): Span[][] => {
    const { objects = [], lastError } = progress ?? {};
    const done = objects.filter(({ state }) => state === 'done').length;
    const time = stopwatch(elapsedMs()) + (timeoutMs ? ` of ${formatDuration(timeoutMs)}` : '');
    const summary: Span[] = [['dim', `${progress ? `${done} of ${objects.length} done` : 'Connecting'}, ${time}`]];
    return lastError ? [[['yellow', `Retrying: ${lastError.message}`]], summary] : [summary];
  };
  const draw = (marks: Marks, below: Span[][]): void =>
    region.draw([...rows(progress?.objects ?? [], marks, region.height - below.length), ...below]);
  const stop = every(clock, FRAME_MS, () => {
    const waiting = SPINNER.charAt(Math.floor(elapsedMs() / FRAME_MS) % SPINNER.length);
    draw({ ...MARKS, waiting }, footer());
  });

  return {
    show: (latest) => (progress = latest),
    [Symbol.dispose]() {
      stop();
      draw(MARKS, []);
    },
  };
}

type Marks = Readonly<Record<ObjectProgress['state'], string>>;

/**
 * At most `height` rows. If that is not enough for all, the objects that hold the wait up come first. Causes get the
 * rows that are left over.
 */
function rows(objects: readonly ObjectProgress[], marks: Marks, height: number): Span[][] {
  const byUrgency = (): ObjectProgress[] =>
    ['failed', 'waiting', 'done'].flatMap((wanted) => objects.filter(({ state }) => state === wanted));
  const shown = objects.length <= height ? objects : byUrgency().slice(0, Math.max(0, height - 1));
  const width = Math.min(WIDEST_COLUMN, Math.max(0, ...shown.map(({ label }) => label.length)));
  let spare = shown === objects ? height - shown.length : 0;
  const lines = shown.flatMap((object): Span[][] => {
    const { state, label, message, withoutEvidence } = object;
    const causes = causeLines(object).slice(0, spare);
    spare -= causes.length;
    const mark: Span = [styleOf(object), withoutEvidence ? '?' : marks[state]];
    const row: Span[] = [mark, ` ${label.padEnd(width)}  `, state === 'done' ? ['dim', message] : message];
    return [row, ...causes.map((cause): Span[] => [['yellow', `    ${cause}`]])];
  });
  return shown === objects ? lines : [...lines, [['dim', `  and ${objects.length - shown.length} more`]]];
}
