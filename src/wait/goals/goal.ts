// A goal is what a wait waits for. It judges one version of one object, and may ask the server when that does not tell.
import type { Cluster } from '../../cluster/index.js';
import type { ErrorCode } from '../../errors/index.js';
import type { KubeObject, Resource } from '../../resources/index.js';
import type { WaitOptions } from '../options.js';

/** What a goal makes of one version of an object. */
export interface Verdict {
  readonly state: 'done' | 'waiting' | 'failed';
  readonly message: string;
  /** The code that a failure ends the wait with. */
  readonly code?: ErrorCode;
  /** Nothing that happens to the object later matters, not even its deletion. */
  readonly isFinal?: boolean;
  /** The object is being deleted, which rules the goal out. */
  readonly isDoomed?: boolean;
  /** It is done only because nothing speaks against it. */
  readonly withoutEvidence?: true;
  /** The object alone does not tell. This asks the server, and never rejects. */
  readonly settle?: (cluster: Cluster, signal: AbortSignal) => Promise<Verdict>;
  /** What holds if the object has not changed by then. If that decides, it also holds once the wait's time is up. */
  readonly later?: { readonly afterMs: number; readonly verdict: Verdict };
}

/** A `WaitGoal`, as the engine uses it. */
export interface Goal {
  /** Completes "Deployment shop/web is not ...". */
  readonly wording: string;
  /** Throws if the goal makes no sense for the resource. */
  checkResource?(resource: Resource): void;
  /** Whether an object that matches a selector is no part of what the caller means. */
  ignores?(object: KubeObject): boolean;
  judge(object: KubeObject, resource: Resource, options: WaitOptions): Verdict;
}

/** The goal is met. */
export const done = (message: string): Verdict => ({ state: 'done', message });
/** The goal may yet be met. */
export const waiting = (message: string): Verdict => ({ state: 'waiting', message });
/** The goal will not be met. */
export const failed = (code: ErrorCode, message: string): Verdict => ({ state: 'failed', code, message });

/** The verdict `meanwhile`, until it is time to judge again. */
export function askAgain(meanwhile: Verdict, afterMs: number, settle: NonNullable<Verdict['settle']>): Verdict {
  return { ...meanwhile, later: { afterMs, verdict: { ...meanwhile, settle } } };
}
