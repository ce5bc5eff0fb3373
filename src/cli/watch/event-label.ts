import type { WatchEvent } from '../../reflector/index.js';
import type { Clock } from '../../time/index.js';
import type { Span } from '../output.js';

const STYLES = { ADDED: 'green', MODIFIED: 'yellow', DELETED: 'red' } as const;

/** The heading above {@link eventLabel}. */
export const EVENT_HEADING = 'TIME      EVENT     ';

/** The start of an event's line: the local time at which it arrived, and its type. */
export function eventLabel({ type }: WatchEvent<unknown>, clock: Clock): Span[] {
  return [['dim', clock.date().toTimeString().slice(0, 8)], '  ', [STYLES[type], type], ' '.repeat(10 - type.length)];
}
