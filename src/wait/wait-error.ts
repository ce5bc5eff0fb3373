import { KubeError, type ErrorCode, type KubeErrorOptions } from '../base/errors/index.js';
import { counted, outOf } from '../base/formats/index.js';
import { formatDuration } from '../base/time/index.js';
import { keyOf } from '../objects/resources/index.js';
import { diagnose, type WaitCause } from './diagnosis/index.js';
import type { ObjectProgress } from './progress.js';
import type { Lag } from './target-tracker.js';
import { UNREAD, type Row, type Wait } from './tracked-object.js';

/** How many objects a message lists, and so how many are diagnosed. */
export const MOST_OBJECTS_SHOWN = 10;
const MOST_CAUSES_SHOWN = 5;

/** A wait has failed or timed out. Its message says all that `objects` does. */
export class WaitError extends KubeError {
  override readonly name: string = 'WaitError';
  /** Every object of the wait, those that are done included. */
  readonly objects: readonly ObjectProgress[];
  /** The causes of all the objects. */
  readonly causes: readonly WaitCause[];

  constructor(code: ErrorCode, message: string, objects: readonly ObjectProgress[], options?: KubeErrorOptions) {
    super(code, message, options);
    this.objects = objects;
    this.causes = objects.flatMap(({ causes }) => causes);
  }
}

/** How things stood when a wait ended without meeting its goal. */
export interface Shortfall {
  readonly rows: readonly Row[];
  /** Set if the rows may be out of date. */
  readonly lag: Lag | undefined;
}

/** Looks for the causes, and makes the error that the wait rejects with. */
export async function explainShortfall(
  { cluster, goal, options, signal }: Wait,
  { rows, lag }: Shortfall,
  timeoutMs: number,
): Promise<WaitError> {
  const open = unmet(rows, ({ verdict }) => verdict.state);
  const code = open[0]?.verdict.code ?? 'TIMEOUT';
  // A server that cannot be watched would only keep the caller waiting.
  const suspects = lag?.lastError ? [] : open.slice(0, MOST_OBJECTS_SHOWN).flatMap(({ suspect }) => suspect ?? []);
  const diagnoses = await diagnose(cluster, suspects, { signal, logLines: options.logLines });
  const objects = rows.map(({ suspect, progress }) => {
    const causes = (suspect && diagnoses.get(suspect)?.map(({ cause }) => cause)) ?? [];
    // The cause that ended the wait is told even if it can no longer be read.
    return causes.length === 0 && progress.state === 'failed' ? progress : { ...progress, causes };
  });

  const isTimeout = code === 'TIMEOUT';
  const lines = describe(
    objects,
    `not ${goal.wording}${isTimeout && timeoutMs ? ` after ${formatDuration(timeoutMs)}` : ''}`,
  );
  if (lag && isTimeout)
    lines.push(`The server could not be watched: ${lag.lastError?.message ?? 'it has not answered'}`);
  const { name, namespace } = open[0]?.progress ?? {};
  const key = name === undefined ? undefined : keyOf({ name, namespace });
  return new WaitError(code, lines.join('\n  '), objects, { cause: lag?.lastError, key });
}

/** The lines of an error's message. `notYet` is such as "not ready after 2m". */
function describe(objects: readonly ObjectProgress[], notYet: string): string[] {
  const [first] = objects;
  if (first && objects.length === 1) {
    const verdict = first.state === 'failed' ? 'failed' : `${first.name === undefined ? 'are' : 'is'} ${notYet}`;
    return [`${first.label} ${verdict}: ${first.message}`, ...causeLines(first)];
  }
  // A failure ends the wait at once, maybe before the other watches have answered.
  const read = objects.filter(({ message }) => message !== UNREAD.message);
  const shown = read.some(({ state }) => state !== 'done') ? read : objects;
  const open = unmet(shown, ({ state }) => state);
  const unread = objects.length - shown.length;
  return [
    `${outOf(open.length, shown.length, 'object')} ${open.length === 1 ? 'is' : 'are'} ${notYet}`,
    ...capped(open, MOST_OBJECTS_SHOWN, 'object', (object) => [
      `${object.label}${object.state === 'failed' ? ' failed' : ''}: ${object.message}`,
      ...causeLines(object).map((line) => `  ${line}`),
    ]),
    ...(unread > 0 ? [`${counted(unread, 'more object')} had not been read yet`] : []),
  ];
}

/** An object's causes, for people: a line for each, and indented beneath it what a crashed container last said. */
export function causeLines({ kind, causes }: Pick<ObjectProgress, 'kind' | 'causes'>): string[] {
  return capped(causes, MOST_CAUSES_SHOWN, 'cause', ({ pods, message, terminationMessage, log = [] }) => [
    pods.length === 0 || kind === 'Pod' ? message : `${counted(pods.length, 'pod')}: ${message}`,
    ...(terminationMessage ? [`  termination message: ${terminationMessage}`] : []),
    ...log.map((line) => `  | ${line}`),
  ]);
}

/** Those that are not done, the failed ones first. */
function unmet<T>(items: readonly T[], stateOf: (item: T) => ObjectProgress['state']): T[] {
  return ['failed', 'waiting'].flatMap((state) => items.filter((item) => stateOf(item) === state));
}

function capped<T>(items: readonly T[], most: number, noun: string, toLines: (item: T) => string[]): string[] {
  const lines = items.slice(0, most).flatMap(toLines);
  return items.length > most ? [...lines, `and ${counted(items.length - most, `more ${noun}`)}`] : lines;
}
