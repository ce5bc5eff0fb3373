import { callbackStack } from './callbacks.js';
import type { KubeError } from './kube-error.js';

const QUIET_MS = 60_000;

/** When each source last warned of each error code. */
const warnedAt = new WeakMap<object, Map<string, number>>();

/**
 * Where an error goes that nobody listens for: into a process warning. `source` is whatever failed, such as a cache or
 * a controller. It warns at most once a minute for each error code.
 */
export function warn(error: KubeError, source: object, clock: { now(): number }): void {
  const { code, message } = error;
  const times = warnedAt.get(source) ?? new Map<string, number>();
  if (clock.now() - (times.get(code) ?? -Infinity) < QUIET_MS) return;
  warnedAt.set(source, times.set(code, clock.now()));
  process.emitWarning(message, { type: 'KubeInformersWarning', code, detail: callbackStack(error) });
}
