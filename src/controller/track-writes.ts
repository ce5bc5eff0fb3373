// Tells a piece of work's own writes from all others on its cluster, by the async context in which each begins.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Cluster, Write } from '../cluster/index.js';

/** Names the calls of `trackWrites` that the running code is inside of. Before Node 24 each instance slows down every promise. */
const enclosing = new AsyncLocalStorage<readonly symbol[]>();

/**
 * Runs `work`, and calls `onWrite` for every write to `cluster` that it begins before it ends, however indirectly.
 * Calls can be nested, and then each of them hears the write.
 */
export async function trackWrites<R>(
  { activity }: Cluster,
  onWrite: (write: Write) => void,
  work: () => Promise<R>,
): Promise<R> {
  const call = Symbol();
  const listener = (write: Write): void => {
    if (enclosing.getStore()?.includes(call)) onWrite(write);
  };
  activity.on('write', listener);
  try {
    return await enclosing.run([...(enclosing.getStore() ?? []), call], work);
  } finally {
    activity.off('write', listener);
  }
}
