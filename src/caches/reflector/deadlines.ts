// How long each step of an attempt may take. Together they set how soon a silent failure shows.

/**
 * Watches are short, because the server ending one on time is the only sign of life that every collection gives and
 * every proxy passes on. A dead one is thus noticed within 90 s.
 */
export const WATCH_MS = { least: 60_000, spread: 5_000 };
/** A server that sends bytes, but never an event nor an end, is as dead as a silent one. */
export const EVENT_WITHIN_MS = 300_000;
/** A streaming list that brings neither an object nor its end for this long is given up for a paged one. */
export const INITIAL_EVENT_WITHIN_MS = { usual: 2_500, patient: 15_000 };
/** Between two watches the cache stays live, but not for longer than this. */
export const LONGEST_GAP_MS = { usual: 4_000, afterWake: 750 };
/** After a wake, a pause this long shows that all which had arrived has been read. */
export const DRAINED_AFTER_MS = 150;
/** A watch that is silent for this long has had the time to send every change from before it began. */
export const PROVES_NO_CHANGE_MS = 30_000;
/** A page that is slow to come is given up before the server would do so. */
export const PAGE_WITHIN_MS = 50_000;
/** After a wake, the cache stays live for this long while it makes sure that it has missed nothing. */
export const PROVEN_WITHIN_MS = 1_500;
