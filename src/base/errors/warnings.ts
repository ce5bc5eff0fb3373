import { callbackStack } from './callbacks.js';
import type { KubeError } from './kube-error.js';

const QUIET_MS = 60_000;
const MOST_TOPICS = 10;

/** When each source last warned of each topic. */
const warnedAt = new WeakMap<object, Map<string, number>>();

/**
 * Where an error goes that nobody listens for: into a process warning. `source` is whatever failed, such as a cache or
 * a controller. In a minute it warns once of each `topic`, and of ten at most.
 */
export function warn(error: KubeError, source: object, clock: { now(): number }, topic: string = error.code): void {
  const { code, message } = error;
  const times = warnedAt.get(source) ?? new Map<string, number>();
  for (const [past, at] of times) if (clock.now() - at >= QUIET_MS) times.delete(past);
  if (times.has(topic) || times.size >= MOST_TOPICS) return;
  warnedAt.set(source, times.set(topic, clock.now()));
  emitWarning(message, { code, detail: callbackStack(error) });
}

/** Emits a process warning of the library's type, by which a program can filter it. */
export function emitWarning(message: string, options: { code: string; detail: string | undefined }): void {
  process.emitWarning(message, { type: 'KubeInformersWarning', ...options });
}
