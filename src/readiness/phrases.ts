import type { Condition } from './fields.js';

const LONGEST_QUOTE = 300;

/** Text from the cluster, made fit for a message: one short line, with nothing that a terminal would act on. */
export function oneLine(text: string): string {
  const line = text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim();
  return line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE).replace(/\p{Cs}$/u, '')}…` : line;
}

/** `1 pod`, `2 pods`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `1 of 3 pods`. */
export function outOf(count: number, total: number, noun: string): string {
  return `${count} of ${counted(total, noun)}`;
}

/** Why the status says nothing yet about the current spec. */
export function notObserved(generation: number, observed: number | undefined): string {
  return `its controller has not observed generation ${generation}${observed ? ` (it is at ${observed})` : ''}`;
}

/** `Ready is False (Pending: no address yet)`. */
export function describeCondition({ type, status, reason, message }: Condition): string {
  const why = [reason, message].filter(Boolean).join(': ');
  return oneLine(`${type} is ${status || 'empty'}${why && ` (${why})`}`);
}
