import { isPermanent, KubeError } from '../../base/errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { Cache } from './cache.js';

/** The status of a cache as users get it, with the number of its keys that are not known. */
export function withUnknown(cache: Cache<unknown>): CacheStatus {
  const { status } = cache;
  if (status.state === 'stopped') return status;
  const unknown = cache.segments({}).reduce((sum, { store }) => sum + store.unknown.size, 0);
  return unknown > 0 ? { ...status, unknown } : status;
}

/** What the status of a whole takes from those of its parts. An error that a retry will not cure comes first. */
export function summarize(parts: readonly CacheStatus[]): Pick<CacheStatus, 'lastError' | 'relists' | 'reconnects'> {
  const errors = parts.flatMap(({ lastError }) => lastError ?? []);
  return {
    lastError: errors.find(isPermanent) ?? errors[0],
    relists: parts.reduce((sum, { relists }) => sum + relists, 0),
    reconnects: parts.reduce((sum, { reconnects }) => sum + reconnects, 0),
  };
}

const errorsOfParts = new WeakMap<object, Map<string, KubeError>>();

/**
 * An error that says which part of a cache has the `problem`, with the code of the part's own error. It is the same
 * object for as long as nothing changes, since users compare `lastError` by identity.
 */
export function errorOfPart(part: object, problem: string, cause: KubeError | undefined): KubeError {
  const errors = errorsOfParts.get(part) ?? new Map<string, KubeError>();
  let error = errors.get(problem);
  if (!error || error.cause !== cause) {
    const message = cause ? `${problem}: ${cause.message}` : problem;
    error = new KubeError(cause?.code ?? 'NOT_SYNCED', message, { cause, key: cause?.key });
    errorsOfParts.set(part, errors.set(problem, error));
  }
  return error;
}
