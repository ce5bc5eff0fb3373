// A goal is what a wait waits for. It judges one version of one object, and may ask the server when that does not tell.
import type { Cluster } from '../../client/cluster/index.js';
import type { ErrorCode } from '../../base/errors/index.js';
import type { KubeObject, Resource } from '../../objects/resources/index.js';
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
  /** The object alone does not tell. Unless it has changed after so long, `ask` gives the next verdict. */
  readonly recheck?: { readonly afterMs: number; readonly ask: Ask };
  /** What holds if the wait's time is up first. */
  readonly ifTimeIsUp?: Verdict;
}

/** Comes to a verdict, with the server's help if need be. It never rejects. */
export type Ask = (signal: AbortSignal) => Verdict | Promise<Verdict>;

/** A `WaitGoal`, as the engine uses it. */
export interface Goal {
  /** Completes "Deployment shop/web is not ...". */
  readonly wording: string;
  /** The verdict on an object that is not there, if that meets the goal. Otherwise it is waited for, or has been lost. */
  readonly ifAbsent?: Verdict;
  /** The goal reads nothing but metadata, and so no pod can explain why it is not met. */
  readonly metadataOnly?: true;
  /** Throws if the goal makes no sense for the resource. */
  checkResource?(resource: Resource): void;
  /** Whether an object that matches a selector is no part of what the caller means. */
  ignores?(object: KubeObject): boolean;
  judge(object: KubeObject, context: JudgeContext): Verdict;
}

/** What a goal may consult besides the object. */
export interface JudgeContext {
  readonly cluster: Cluster;
  readonly resource: Resource;
  readonly options: WaitOptions;
}

/** The goal is met. */
export const done = (message: string): Verdict => ({ state: 'done', message });
/** The goal may yet be met. */
export const waiting = (message: string): Verdict => ({ state: 'waiting', message });
/** The goal will not be met. */
export const failed = (code: ErrorCode, message: string): Verdict => ({ state: 'failed', code, message });

/** The verdict `meanwhile`, until `ask` has answered. It is asked after `afterMs`. */
export function pending(meanwhile: Verdict, ask: Ask, afterMs = 0): Verdict {
  return { ...meanwhile, recheck: { afterMs, ask } };
}
