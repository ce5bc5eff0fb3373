// A change travels in two phases. First every cache that depends on it is brought up to date, and no listener runs.
// Only then are listeners called. That is why none of them can see half of a change.

let depth = 0;
/** The derived caches that may be out of date. */
const updates: (() => void)[] = [];
/** The handles that have something to tell their listeners. */
const deliveries: (() => void)[] = [];

/** Runs `change`, and then all that follows from it. Calls may nest: the outermost finishes the work. */
export function propagate(change: () => void): void {
  depth++;
  try {
    change();
    while (depth === 1 && updates.length > 0) for (const update of updates.splice(0)) update();
  } finally {
    depth--;
  }
  if (depth === 0) for (const deliver of deliveries.splice(0)) deliver();
}

/** Has `update` called in the first phase of the change that is under way. */
export function scheduleUpdate(update: () => void): void {
  propagate(() => updates.push(update));
}

/** Has `deliver` called in the second phase of the change that is under way, or now if there is none. */
export function scheduleDelivery(deliver: () => void): void {
  if (depth === 0) deliver();
  else deliveries.push(deliver);
}
