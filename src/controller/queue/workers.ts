import { setImmediate as nextTurn } from 'node:timers/promises';
import { onAbort } from '../../base/cancellation/index.js';
import type { WorkQueue } from './work-queue.js';

/**
 * Calls `process` with each key of `queue`, for `concurrency` keys at a time. It must not reject, and must hand the key
 * back, at once or later. When `signal` aborts, the queue shuts down, and this resolves once every call has ended.
 */
export async function runWorkers(
  queue: WorkQueue,
  { concurrency, signal }: { readonly concurrency: number; readonly signal: AbortSignal },
  process: (key: string) => Promise<void>,
): Promise<void> {
  onAbort(signal, () => void queue.shutdown());
  const worker = async (): Promise<void> => {
    for (let key; (key = await queue.take()) !== undefined && !signal.aborted;) {
      await process(key);
      // Work that never waits would otherwise keep the watches and the Lease from their sockets.
      await nextTurn();
    }
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
}
