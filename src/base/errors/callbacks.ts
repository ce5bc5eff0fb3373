import { KubeError, messageOf } from './kube-error.js';

/** What a function of the caller's was working on. */
export interface ObjectOrigin {
  /** The kind of the object, if it is known. */
  readonly kind?: string | undefined;
  /** Whether it had a Secret's data at hand, although the object may be of another kind. */
  readonly sawSecrets?: boolean | undefined;
}

/** Which of the caller's functions failed, and on what. */
interface CallbackSite extends ObjectOrigin {
  /** The function's role, as the start of a sentence: `The index "node"`. */
  readonly role: string;
  /** The object's key, if the function was called for one. */
  readonly key?: string | undefined;
}

/** The error for a function of the caller's that threw. What it threw is the `cause`. */
export function callbackError({ role, kind, key, sawSecrets }: CallbackSite, thrown: unknown): KubeError {
  const object = key === undefined ? '' : ` for ${kind ?? 'the object'} ${key}`;
  // A function that chokes on a Secret tends to quote it, as `JSON.parse` does.
  const detail = sawSecrets || kind === 'Secret' ? "see this error's cause" : messageOf(thrown);
  return new KubeError('CALLBACK_FAILED', `${role} failed${object}: ${detail}`, { cause: thrown, key });
}

/** Throws if a function of the caller's that must decide at once has returned a promise, which would pass for true. */
export function notAsync<T>(result: T): T {
  if (!(result instanceof Promise)) return result;
  result.catch(() => undefined);
  throw new KubeError('INVALID_ARGUMENT', 'it cannot be async');
}

/** Calls a function of the caller's, and hands what it throws, or rejects with, to `onFailure`. */
export function callSafely(call: () => unknown, onFailure: (thrown: unknown) => void): void {
  try {
    const result = call() as Partial<PromiseLike<unknown>> | null | undefined;
    if (typeof result?.then === 'function') result.then(undefined, onFailure);
  } catch (thrown) {
    onFailure(thrown);
  }
}

/** Where a function of the caller's threw: the frames of its stack. The message is left out, as it can quote a Secret. */
export function callbackStack({ code, cause }: KubeError): string | undefined {
  if (code !== 'CALLBACK_FAILED' || !(cause instanceof Error)) return undefined;
  return cause.stack
    ?.replace(cause.message, '')
    .match(/^ {4}at .*$/gm)
    ?.join('\n');
}
