import { KubeError, type ErrorCode, type KubeErrorOptions } from '../errors/index.js';
import { formatDuration } from '../time/index.js';
import type { Cause } from './diagnosis/index.js';
import { counted, outOf } from '../readiness/index.js';

/** Where one object stands. It is plain data, and holds none of the object's content. */
export interface ObjectProgress {
  /** What messages call it: `Deployment shop/web`, or `pods matching app=web in shop`. */
  readonly label: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  /** Undefined for a selector, which stands in for its objects while it has none. */
  readonly name: string | undefined;
  readonly state: 'done' | 'waiting' | 'failed';
  /** What is still unmet, or what was achieved. */
  readonly message: string;
  /** Set if it is done although its readiness is `unknown`. */
  readonly withoutEvidence?: true;
  /** What holds it up, once something has been found. The most widespread first. */
  readonly causes?: readonly Cause[];
}

/** Where a wait stands. */
export interface WaitProgress {
  /** The whole in one line: `Deployment shop/web: 1 of 3 new replicas available`, or `2 of 5 objects are ready`. */
  readonly message: string;
  /** In the order of the targets. An entry that has not changed is the very same object as the last time. */
  readonly objects: readonly ObjectProgress[];
  /** Why the server cannot be watched just now. The wait keeps trying, and decides nothing meanwhile. */
  readonly lastError: KubeError | undefined;
}

/** Where one object stood when a wait failed, and why. */
export interface ObjectDiagnosis extends ObjectProgress {
  /** The most widespread first. Empty for an object that is done, and where nothing was found or could be read. */
  readonly causes: readonly Cause[];
}

/** A wait has failed or timed out. Its message says all that `objects` does. */
export class WaitError extends KubeError {
  override readonly name: string = 'WaitError';
  /** Every object of the wait, those that are done included. */
  readonly objects: readonly ObjectDiagnosis[];
  /** The causes of all the objects. */
  readonly causes: readonly Cause[];

  constructor(code: ErrorCode, message: string, objects: readonly ObjectDiagnosis[], options?: KubeErrorOptions) {
    super(code, message, options);
    this.objects = objects;
    this.causes = objects.flatMap(({ causes }) => causes);
  }
}

/** The message of a target before the first sync. */
export const NOT_READ = 'not read from the server yet';

/** How many objects a message lists, and so how many are diagnosed. */
export const MOST_OBJECTS_SHOWN = 10;
const MOST_CAUSES_SHOWN = 5;

/** The objects that are not done, those that failed first. */
export function unmet<T extends Pick<ObjectProgress, 'state'>>(objects: readonly T[]): T[] {
  return objects.filter(({ state }) => state === 'failed').concat(objects.filter(({ state }) => state === 'waiting'));
}

/** The line of {@link WaitProgress.message}. */
export function summarize(objects: readonly ObjectProgress[], wording: string, lastError?: KubeError): string {
  const [first] = objects;
  const unproven = objects.filter(({ withoutEvidence }) => withoutEvidence).length;
  const remark = unproven > 0 ? `, ${unproven} without evidence` : '';
  const line =
    first && objects.length === 1
      ? `${first.label}: ${first.message}`
      : `${objects.length - unmet(objects).length} of ${objects.length} objects are ${wording}${remark}`;
  return lastError ? `${line} (retrying: ${lastError.message})` : line;
}

/** The message of a {@link WaitError}. `timeoutMs` is given if that is what ended the wait. */
export function explain(objects: readonly ObjectDiagnosis[], wording: string, timeoutMs: number | undefined): string {
  const notYet = `not ${wording}${timeoutMs ? ` after ${formatDuration(timeoutMs)}` : ''}`;
  const [first] = objects;
  if (first && objects.length === 1) {
    const verdict = first.state === 'failed' ? 'failed' : `${first.name === undefined ? 'are' : 'is'} ${notYet}`;
    return [`${first.label} ${verdict}: ${first.message}`, ...causeLines(first)].join('\n  ');
  }
  // A failure ends the wait at once, maybe before the other watches have answered.
  const read = objects.filter(({ message }) => message !== NOT_READ);
  const shown = unmet(read).length > 0 ? read : objects;
  const [open, unread] = [unmet(shown), objects.length - shown.length];
  const lines = capped(open, MOST_OBJECTS_SHOWN, 'object', (object) =>
    [`${object.label}${object.state === 'failed' ? ' failed' : ''}: ${object.message}`, ...causeLines(object)].join(
      '\n    ',
    ),
  );
  const heading = `${outOf(open.length, shown.length, 'object')} ${open.length === 1 ? 'is' : 'are'} ${notYet}`;
  const rest = unread > 0 ? [`${counted(unread, 'more object')} had not been read yet`] : [];
  return [heading, ...lines, ...rest].join('\n  ');
}

/** An object's causes, for people: a line for each, and indented beneath it what a crashed container last said. */
export function causeLines({ kind, causes = [] }: Pick<ObjectProgress, 'kind' | 'causes'>): string[] {
  return capped(causes, MOST_CAUSES_SHOWN, 'cause', ({ pods, message, terminationMessage, log = [] }) => [
    pods.length === 0 || kind === 'Pod' ? message : `${counted(pods.length, 'pod')}: ${message}`,
    ...(terminationMessage ? [`  termination message: ${terminationMessage}`] : []),
    ...log.map((line) => `  | ${line}`),
  ]);
}

function capped<T>(items: readonly T[], most: number, noun: string, toLines: (item: T) => string | string[]): string[] {
  const lines = items.slice(0, most).flatMap(toLines);
  return items.length > most ? [...lines, `and ${counted(items.length - most, `more ${noun}`)}`] : lines;
}
