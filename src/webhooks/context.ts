// What every handler is given, and the rule that no decision stands on a cache that is not live.
import { toHandle, type ReadableCache } from '../cache/index.js';
import { abortable, type Scope } from '../cancellation/index.js';
import type { Read } from '../compose/index.js';
import { KubeError, type ObjectOrigin } from '../errors/index.js';

/** What every webhook's handler is given. */
export interface WebhookContext {
  /** Gives a cache to look things up in. Unless it is live until the handler ends, the request is refused. */
  readonly read: Read;
  /** Aborts when the request has been answered, is out of time, or is no longer waited for. */
  readonly signal: AbortSignal;
}

/**
 * Runs `work`. Rejects as soon as `scope` ends or a cache that is not live is read, even if `work` catches that.
 * `origin` tells whether it has read Secrets so far.
 */
export async function withContext<R>(
  scope: Scope,
  work: (context: WebhookContext, origin: ObjectOrigin) => Promise<R>,
): Promise<R> {
  const caches = new Set<ReadableCache>();
  const origin = { sawSecrets: false };
  const abortUnlessLive = (cache: ReadableCache): void => {
    const { name } = toHandle('cache', cache).cache.description;
    const { state, lastError: cause } = cache.status;
    if (state === 'live') return;
    // Whoever made the request sees this message, so it has only the code of the cause.
    const problem = `its cache of ${name} is ${state}${cause ? ` (${cause.code})` : ''}`;
    scope.abort(new KubeError('NOT_SYNCED', `The webhook cannot decide, as ${problem}. Try again later`, { cause }));
  };
  const read = (cache: ReadableCache): unknown => {
    abortUnlessLive(cache);
    scope.signal.throwIfAborted();
    origin.sawSecrets ||= toHandle('cache', cache).cache.origin().sawSecrets ?? false;
    if (caches.has(cache)) return cache;
    const onStatus = (): void => abortUnlessLive(cache);
    caches.add(cache.on('status', onStatus));
    scope.defer(() => cache.off('status', onStatus));
    return cache;
  };
  const result = await abortable(work({ read: read as Read, signal: scope.signal }, origin), scope.signal);
  // A listener can hear of a change some turns after it has happened.
  caches.forEach(abortUnlessLive);
  scope.signal.throwIfAborted();
  return result;
}
