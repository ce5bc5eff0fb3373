// How a change travels. The cache that it happens to is written at once. The caches that are derived from that one
// catch up in slices, between which the event loop turns, so changes that arrive together cost one recomputation.
//
// Nobody sees half of a change. Listeners are held back until every derived cache has caught up, and a look-up that
// comes sooner first has the part that it asks about computed.

/** How long a slice lasts. One of only a few steps lasts longer, so that a pause of the process does not cut it short. */
const SLICE = { ms: 5, fewSteps: 100, fewStepsMs: 40 };
/** How long derived caches may be behind before the watches wait for them. */
const PATIENCE_MS = 1000;

/** A cache that can fall behind its inputs. */
interface Laggard {
  /** Returns false if the slice has ended first. */
  catchUp(region: object): boolean;
}

const laggards = new Set<Laggard>();
/** The handles that have something to tell their listeners. */
const deliveries = new Set<() => void>();
let depth = 0;
let slice: { readonly startedAt: number; steps: number } | undefined;
let nextTurn: NodeJS.Immediate | undefined;
let behindSince = 0;
let changeCount = 0;

/** Runs `change`, and calls no listener in the middle of it. Calls may nest. */
export function atomically<R>(change: () => R): R {
  depth++;
  try {
    return change();
  } finally {
    if (--depth === 0) proceed();
  }
}

/** Runs a change that the user has asked for. Unless much follows from it, all is done when this returns. */
export function propagate(change: () => void): void {
  const isIdle = depth === 0 && laggards.size === 0;
  atomically(() => {
    change();
    if (isIdle) runSlice();
  });
}

/** Has `laggard` catch up soon. */
export function fallBehind(laggard: Laggard): void {
  if (laggards.size === 0) behindSince = performance.now();
  changeCount++;
  laggards.add(laggard);
  if (depth === 0) proceed();
}

/** A number that changes whenever a cache falls behind. Undefined while none is. */
export function backlogVersion(): number | undefined {
  return laggards.size > 0 ? changeCount : undefined;
}

/** Asks for one more step of work. Outside a slice somebody waits for the result, so there is no limit. */
export function mayStep(): boolean {
  if (!slice) return true;
  return performance.now() - slice.startedAt < (++slice.steps < SLICE.fewSteps ? SLICE.fewStepsMs : SLICE.ms);
}

/** Calls `deliver` once no change is under way, which may be now. */
export function whenSettled(deliver: () => void): void {
  if (depth === 0 && laggards.size === 0) deliver();
  else deliveries.add(deliver);
}

/**
 * Changes can come faster than they are computed, and listeners would then never hear of any. So after a while, this
 * gives what to wait for before making another.
 */
export function backpressure(): Promise<void> | undefined {
  if (laggards.size === 0 || performance.now() - behindSince < PATIENCE_MS) return undefined;
  return new Promise(whenSettled);
}

/** Has every cache catch up, however long that takes. */
export function settleNow(): void {
  if (depth === 0) atomically(() => work(undefined));
}

function proceed(): void {
  for (const deliver of deliveries) {
    // A listener may itself cause a change.
    if (laggards.size > 0) break;
    deliveries.delete(deliver);
    deliver();
  }
  if (laggards.size === 0) return;
  nextTurn ??= setImmediate(() => {
    nextTurn = undefined;
    atomically(runSlice);
  });
}

function runSlice(): void {
  work({ startedAt: performance.now(), steps: 0 });
}

function work(limit: typeof slice): void {
  slice = limit;
  for (const laggard of laggards) {
    const isDone = laggard.catchUp({});
    laggards.delete(laggard);
    if (isDone) continue;
    // It goes to the end of the line, so that the next slice is another's.
    laggards.add(laggard);
    break;
  }
  slice = undefined;
}
