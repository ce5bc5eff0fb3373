import type { Event } from '../../objects/resources/index.js';

/** The field selector for warnings. */
export const WARNINGS = 'type=Warning';

/** The warnings about one object, the latest first. Undefined if they could not be read. */
export type Warnings = readonly Event[] | undefined;

/** When an event last happened. Each generation of recorders says so in another field. */
export function timeOf({ series, lastTimestamp, eventTime, metadata }: Event): number {
  return Date.parse(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? '');
}

/** How often the events have happened in all. */
export function countOf(events: readonly Event[]): number {
  return events.reduce((sum, { series, count }) => sum + (series?.count ?? count ?? 1), 0);
}
