// A change travels in two phases. First every cache that depends on it is brought up to date, and no listener runs.
// Only then are listeners called. That is why none of them can see half of a change.

let depth = 0;
/** The derived caches that may be out of date. */
const updates = new Set<() => void>();
/** The handles that have something to tell their listeners. */
const deliveries = new Set<() => void>();

/** Runs `change`, and then all that follows from it. Calls may nest: the outermost finishes the work. */
export function propagate(change: () => void): void {
  depth++;
  try {
    change();
    if (depth === 1) runAll(updates);
  } finally {
    depth--;
  }
  if (depth === 0) runAll(deliveries);
}

/** Has `update` called in the first phase of the change that is under way. */
export function scheduleUpdate(update: () => void): void {
  propagate(() => updates.add(update));
}

/** Has `deliver` called in the second phase of the change that is under way, or now if there is none. */
export function scheduleDelivery(deliver: () => void): void {
  if (depth === 0) deliver();
  else deliveries.add(deliver);
}

function runAll(tasks: Set<() => void>): void {
  for (const task of tasks) {
    tasks.delete(task);
    task();
  }
}
