import { ApiError, type ErrorCode, type KubeError } from '../../base/errors/index.js';
import { jitter, type Random } from '../../base/time/index.js';

/** How to read the whole collection: as a streaming list, in pages, or in one response. */
export type ListMethod = 'stream' | 'pages' | 'whole';

/** What the Reflector does next, and what it remembers of how things went. */
export interface Plan {
  /** Watch from the last version, or list first. */
  readonly action: 'resume' | 'list';
  readonly delayMs: number;
  /** The way of listing that worked last, or is to be tried next. */
  readonly method: ListMethod;
  /** Whether the last version is still worth resuming from, should a list fail. */
  readonly hasPosition: boolean;
  /** Whether a streaming list has been refused, or is all that the user may ask for. It then gets more time. */
  readonly isPatient: boolean;
  /** Whether any list has been committed. */
  readonly hasListed: boolean;
  /** How the last watch ended. After a `break` or a `wake`, the next one checks that the server has not gone back. */
  readonly after: 'events' | 'silence' | 'break' | 'wake';
  /** Failures since the last healthy watch. They set the delay. */
  readonly failures: number;
  /** Requests that a delay has yet to make up for, as the next attempt follows at once. */
  readonly owed: number;
  /** Watches in a row that got nowhere. They cast doubt on the position. */
  readonly strikes: number;
  /** Whether listeners are to hear of the last error. Routine ones only show in the status. */
  readonly report: boolean;
}

/** How one attempt, a list and a watch or a watch alone, has ended. */
export interface AttemptResult {
  /** Undefined if the server ended the watch cleanly. */
  readonly error: KubeError | undefined;
  /** Whether the attempt had a position to watch from: it resumed, or its list was committed. */
  readonly positioned: boolean;
  /** How many requests it made. A list that was committed counts as one. */
  readonly requests: number;
  readonly durationMs: number;
  /** How long the watch was open. */
  readonly watchedMs: number;
  /** Whether an object's event moved the position forward. */
  readonly advanced: boolean;
  /** Whether the watch brought any event or bookmark. */
  readonly heard: boolean;
  /** Whether the process woke from a suspension meanwhile. */
  readonly woke?: boolean;
}

/** What sets the delays. A cluster has both. */
export interface Pacing {
  readonly random: Random;
  readonly maxBackoffMs: number;
}

type Pace = Pick<Plan, 'owed' | 'delayMs'>;

/** Where a Reflector starts. */
export const FIRST_PLAN: Plan = {
  action: 'list',
  delayMs: 0,
  method: 'stream',
  hasPosition: false,
  isPatient: false,
  hasListed: false,
  after: 'events',
  failures: 0,
  owed: 0,
  strikes: 0,
  report: false,
};

/**
 * What each request adds to the time from the start of one attempt to the start of the next, by failures. Charging by
 * the request keeps a failing server at 10 requests in the first 10 s and then under 4 a minute, fallbacks included.
 */
const BACKOFF_MS = [250, 1_000, 4_000, 8_000];
const STEADY_BACKOFF_MS = 17_000;
/** Rights often come a moment after the program that needs them, so a first list asks again soon, for under a minute. */
const AWAITING_RIGHTS = { failures: 18, backoffMs: 2_000 };
const JITTER = 0.4;
/** Even watches that deliver do not follow each other faster than this. */
const MIN_SPACING_MS = 50;
/** A quiet watch has done its job if it lasted this long. A break needs longer, lest it be the rule. */
const HEALTHY_AFTER_MS = { clean: 1_000, broken: 10_000 };
const STRIKES_BEFORE_RELIST = 4;

/** The server is well, but cannot go on from the last version. */
const HISTORY_LOST: readonly ErrorCode[] = ['EXPIRED', 'REWOUND'];
/** The last version is of no use any more. */
const POSITION_LOST: readonly ErrorCode[] = [...HISTORY_LOST, 'TYPE_MISSING'];
/** The stream held something unreadable, which a watch from the same version may well meet again. */
const UNREADABLE: readonly ErrorCode[] = ['PROTOCOL', 'FRAME_TOO_LARGE'];
/** About the client or the type, so asking in another way would only add load. */
const SAME_FOR_ANY_REQUEST: readonly ErrorCode[] = [
  'INVALID_CONFIG',
  'CREDENTIALS',
  'TLS',
  'UNAUTHORIZED',
  'FORBIDDEN',
  'TOO_MANY_REQUESTS',
  'TYPE_MISSING',
];
/** A healthy server does these now and then. They are news only if they last. */
const ROUTINE: readonly ErrorCode[] = ['EXPIRED', 'TOO_MANY_REQUESTS'];

const isAmong = (codes: readonly ErrorCode[], error?: KubeError): boolean => !!error && codes.includes(error.code);

const isOutage = (error?: KubeError): boolean =>
  error instanceof ApiError ? error.statusCode > 501 : error?.code === 'CONNECTION';

/** Decides what follows an attempt. Pure: all of the Reflector's recovery is here. */
export function recover(plan: Plan, outcome: AttemptResult, pacing: Pacing): Plan {
  const next = outcome.positioned ? afterWatch(plan, outcome, pacing) : afterFailedList(plan, outcome, pacing);
  return { ...next, delayMs: Math.max(next.delayMs, jitter(retryAfterMs(outcome), JITTER / 4, pacing.random), 0) };
}

/** How long the server has asked to be left alone. */
export function retryAfterMs({ error }: AttemptResult): number {
  return error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
}

function afterWatch(plan: Plan, outcome: AttemptResult, pacing: Pacing): Plan {
  const { error, advanced, heard, watchedMs, durationMs } = outcome;
  const wasOnlyRefused = error instanceof ApiError && !heard;
  const healthy = advanced || (!wasOnlyRefused && watchedMs >= HEALTHY_AFTER_MS[error ? 'broken' : 'clean']);
  const resume = { ...plan, action: 'resume', hasPosition: true, hasListed: true } as const;
  if (outcome.woke && !error) return { ...resume, after: 'wake', failures: 0, owed: 0, report: false, delayMs: 0 };
  if (healthy && !error) {
    const delayMs = MIN_SPACING_MS - durationMs;
    return { ...resume, after: heard ? 'events' : 'silence', failures: 0, owed: 0, strikes: 0, report: false, delayMs };
  }

  const before = healthy ? { ...resume, failures: 0, owed: 0 } : resume;
  const gotNowhere = !healthy || (error?.code === 'STALLED' && !heard);
  const strikes = gotNowhere ? plan.strikes + 1 : 0;
  const retry = { ...resume, ...backOff(before, outcome, pacing), after: 'break', strikes } as const;
  const relist = { ...retry, action: 'list', hasPosition: false, strikes: 0 } as const;
  if (plan.action === 'resume' && isAmong(HISTORY_LOST, error)) {
    // This is how a server that is back from an outage greets its clients, so the outage's backoff does not apply.
    const delayMs = jitter(MIN_SPACING_MS, 4, pacing.random);
    return { ...relist, ...atOnce(before, outcome), delayMs, report: !isAmong(ROUTINE, error) };
  }
  if (isAmong(POSITION_LOST, error) || (isAmong(UNREADABLE, error) && retry.failures > 1)) return relist;
  if (strikes >= STRIKES_BEFORE_RELIST && !isAmong(SAME_FOR_ANY_REQUEST, error)) {
    // If a list works where the watch does not, the position is at fault. If it fails too, the position is kept.
    return { ...relist, ...atOnce(before, outcome), hasPosition: true };
  }
  return retry;
}

function afterFailedList(plan: Plan, outcome: AttemptResult, pacing: Pacing): Plan {
  const { error } = outcome;
  const retry = { ...plan, ...backOff(plan, outcome, pacing) };
  if (plan.hasPosition) return { ...retry, action: 'resume', method: plan.method === 'stream' ? 'pages' : 'stream' };
  // One blip says nothing against streaming, and a user who may only watch would be told 403 for the pages.
  const isBlip = plan.failures === 0 && isOutage(error);
  if (plan.method === 'stream' && !isBlip && !isAmong(SAME_FOR_ANY_REQUEST, error)) {
    // Servers refuse a streaming list in many ways (422, an in-stream 500, never finishing), and none is news.
    const unsupported = error === undefined || error instanceof ApiError || error.code === 'STALLED';
    const isPatient = plan.isPatient || error?.code !== 'STALLED';
    return { ...plan, ...atOnce(plan, outcome), method: 'pages', isPatient, report: !unsupported };
  }
  if (plan.method !== 'stream' && error?.code === 'FORBIDDEN' && !plan.isPatient) {
    // The streaming list was given up early, or skipped, and it is the only way for a user who may not list.
    return { ...plan, ...atOnce(plan, outcome), method: 'stream', isPatient: true, report: false };
  }
  // The continue token expired between two pages. One response cannot expire.
  if (plan.method === 'pages' && error?.code === 'EXPIRED') return { ...retry, method: 'whole' };
  // Streaming gets another chance: it may have failed by accident, and it needs no right to list.
  return { ...retry, method: 'stream' };
}

/** Waits for as long as the requests since the last wait deserve. */
function backOff(
  { failures, owed, hasListed }: Plan,
  outcome: AttemptResult,
  pacing: Pacing,
): Pace & Pick<Plan, 'failures' | 'report'> {
  const { error, requests, durationMs } = outcome;
  const awaitsRights = error?.code === 'FORBIDDEN' && !hasListed && failures < AWAITING_RIGHTS.failures;
  const eachMs = Math.min(
    BACKOFF_MS[failures] ?? STEADY_BACKOFF_MS,
    awaitsRights ? AWAITING_RIGHTS.backoffMs : Infinity,
  );
  // Clients that have all reached the limit still must not return together.
  const limitMs = jitter(pacing.maxBackoffMs, -JITTER / 4, pacing.random);
  return {
    failures: failures + 1,
    owed: 0,
    delayMs: Math.min(jitter((owed + requests) * eachMs, JITTER, pacing.random), limitMs) - durationMs,
    report: failures > 0 || (error !== undefined && !isAmong(ROUTINE, error)),
  };
}

/** Tries something else without waiting, which the next wait makes up for. */
function atOnce({ owed }: Plan, { requests }: AttemptResult): Pace {
  return { owed: owed + requests, delayMs: 0 };
}
