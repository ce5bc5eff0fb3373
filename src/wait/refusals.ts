import { isPermanent, type KubeError } from '../base/errors/index.js';
import type { Clock } from '../base/time/index.js';
import type { Informer } from '../caches/informer/index.js';

/** A server that has just restarted answers 403 until it has read its roles, and 404 until it has read its CRDs. */
export const REFUSAL_GRACE_MS = 5000;

/** Calls `listener` when the server refuses an informer for good: at once unless it `wasAllowed`, or else after the grace. */
export function onLastingRefusal<T>(
  informer: Informer<T>,
  clock: Clock,
  wasAllowed: () => boolean,
  listener: (error: KubeError) => void,
): void {
  let refusedAt: number | undefined;
  informer.on('status', () => (refusedAt = undefined));
  informer.on('error', (error) => {
    refusedAt = isPermanent(error) ? (refusedAt ?? clock.now()) : undefined;
    if (refusedAt !== undefined && (!wasAllowed() || clock.now() - refusedAt >= REFUSAL_GRACE_MS)) listener(error);
  });
}
