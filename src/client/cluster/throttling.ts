import { Scope, sleep } from '../../base/cancellation/index.js';
import { ApiError } from '../../base/errors/index.js';
import type { ClientContext } from './client.js';

const RETRIES = 5;
const LONGEST_WAIT_MS = 10_000;

/**
 * Makes a call, and makes it again when the server answers 429 with a delay. The server has not acted then, so any verb
 * can be sent again. If the throttling goes on, the caller hears of it rather than hang.
 */
export async function retryThrottled<R>(
  context: ClientContext,
  signal: AbortSignal | undefined,
  call: () => Promise<R>,
): Promise<R> {
  for (let retries = RETRIES; ; retries--) {
    try {
      return await call();
    } catch (error) {
      const waitMs = error instanceof ApiError && error.statusCode === 429 ? error.retryAfterMs : undefined;
      if (waitMs === undefined || waitMs > LONGEST_WAIT_MS || retries === 0) throw error;
      using scope = new Scope(signal, context.signal);
      await sleep(context.clock, waitMs, scope.signal);
    }
  }
}
