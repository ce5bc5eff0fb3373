/** Node warns of a leak at a signal's eleventh listener, so all the work that follows a signal shares one. */
const followers = new WeakMap<AbortSignal, Set<() => void>>();

function notifyFollowers(this: AbortSignal): void {
  for (const follower of followers.get(this) ?? []) follower();
}

/** Calls `callback` when `signal` aborts, or now if it has. Returns the function that unsubscribes. */
export function onAbort(signal: AbortSignal | undefined, callback: (reason: unknown) => void): () => void {
  if (signal?.aborted) callback(signal.reason);
  if (!signal || signal.aborted) return () => undefined;

  const follower = (): void => {
    callback(signal.reason);
  };
  const group = followers.get(signal) ?? new Set();
  if (group.size === 0) signal.addEventListener('abort', notifyFollowers, { once: true });
  followers.set(signal, group.add(follower));
  return () => {
    if (group.delete(follower) && group.size === 0) signal.removeEventListener('abort', notifyFollowers);
  };
}

const whenCollected = new FinalizationRegistry<() => void>((unsubscribe) => unsubscribe());

/**
 * A signal that aborts with `own` or with `parent`, for something that may be dropped without being closed. Once nobody
 * holds it or listens to it, nothing is left on `parent`. In Node 20, `AbortSignal.any` leaves an entry there for good.
 */
export function droppableSignal(own: AbortController, parent: AbortSignal): AbortSignal {
  // The parent holds `own`, which holds this signal only weakly.
  const signal = AbortSignal.any([own.signal]);
  const unsubscribe = onAbort(parent, (reason) => own.abort(reason));
  whenCollected.register(signal, unsubscribe);
  return signal;
}

/** Settles as `promise` does, or rejects with `signal.reason` as soon as `signal` aborts. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const unsubscribe = onAbort(signal, reject);
    promise.then(unsubscribe, unsubscribe);
    promise.then(resolve, reject);
  });
}
