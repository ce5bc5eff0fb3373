import type { KubeError } from './kube-error.js';

const QUIET_MS = 60_000;

/**
 * Where errors go that nobody listens for: into a process warning, at most one a minute for each error code.
 * `now` gives the time in milliseconds.
 */
export function processWarnings(now: () => number): (error: KubeError) => void {
  const warnedAt = new Map<string, number>();
  return ({ code, message }) => {
    if (now() - (warnedAt.get(code) ?? -Infinity) < QUIET_MS) return;
    warnedAt.set(code, now());
    process.emitWarning(message, { type: 'KubeInformersWarning', code });
  };
}
