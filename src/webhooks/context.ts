// What every handler is given, and the rule that no decision stands on an answer that is not known.
import { explain, type Doubt } from '../caches/cache/index.js';
import { abortable, type Scope } from '../base/cancellation/index.js';
import { ReadRecord, ReadTracker, type Read } from '../caches/compose/index.js';
import { KubeError, type ObjectOrigin } from '../base/errors/index.js';

/** What every webhook's handler is given. */
export interface WebhookContext {
  /** Gives a cache to look things up in. Unless each answer is known until the handler ends, the request is refused. */
  readonly read: Read;
  /** Aborts when the request has been answered, is out of time, or is no longer waited for. */
  readonly signal: AbortSignal;
}

/**
 * Runs `work`. Rejects as soon as `scope` ends or a look-up has no answer, even if `work` catches that.
 * `origin` tells whether it has read Secrets so far.
 */
export async function withContext<R>(
  scope: Scope,
  work: (context: WebhookContext, origin: ObjectOrigin) => Promise<R>,
): Promise<R> {
  const refuse = (doubt: Doubt | undefined): void => {
    if (!doubt) return;
    const { cache, failure } = doubt;
    const { cause } = explain(doubt);
    // Whoever made the request sees this message, so it has only the code of the cause.
    const problem = `its cache of ${cache.description.name} ${failure ? 'has no answer' : `is ${cache.status.state}`} (${cause.code})`;
    scope.abort(new KubeError('NOT_SYNCED', `The webhook cannot decide, as ${problem}. Try again later`, { cause }));
  };
  const recheck = (): void => refuse(record.doubt('current'));
  const tracker = new ReadTracker({ need: 'current', onDoubt: refuse, onStatus: recheck });
  const record = new ReadRecord(tracker, () => undefined);
  scope.defer(() => record.release());
  const result = await abortable(work({ read: record.read, signal: scope.signal }, tracker), scope.signal);
  scope.signal.throwIfAborted();
  return result;
}
