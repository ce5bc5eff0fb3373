/** Whether an object can be relied on. */
export interface Readiness {
  /** `failed` is only for what cannot recover by itself. `unknown` means that the object does not tell. */
  readonly state: 'ready' | 'waiting' | 'failed' | 'unknown';
  /** What decided. It is for people, and may change. */
  readonly message: string;
}

/** It can be relied on. */
export const ready = (message: string): Readiness => ({ state: 'ready', message });
/** It may yet become ready. */
export const waiting = (message: string): Readiness => ({ state: 'waiting', message });
/** It will not become ready unless somebody acts. */
export const failed = (message: string): Readiness => ({ state: 'failed', message });
/** Nothing tells. */
export const unknown = (message: string): Readiness => ({ state: 'unknown', message });
