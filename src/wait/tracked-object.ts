import type { Cluster } from '../client/cluster/index.js';
import type { KubeObject } from '../objects/resources/index.js';
import { equalJson } from '../base/formats/index.js';
import { Scope } from '../base/cancellation/index.js';
import { done, failed, waiting, type Ask, type Goal, type Verdict } from './goals/index.js';
import { canBeDiagnosed, type WaitCause } from './diagnosis/index.js';
import type { WaitOptions } from './options.js';
import type { ObjectProgress } from './progress.js';
import { labelOf, type OneObject, type Target } from './targets.js';

/** A wait for one goal. */
export interface Wait {
  readonly cluster: Cluster;
  readonly goal: Goal;
  readonly options: WaitOptions;
  readonly signal: AbortSignal;
}

/** What the parts of one wait share. Its `signal` also aborts when the wait has its outcome. */
export interface WaitContext extends Wait {
  /** How many objects are in each state. One that has left the wait is done. */
  readonly tally: Record<Verdict['state'], number>;
  /** Runs `change`, and then sees whether the wait is over. If `change` throws, the wait rejects. */
  update(change?: () => void): void;
}

/** What is known of a target before the first sync. */
export const UNREAD = waiting('not read from the server yet');
/** After this long, a recheck goes without the server's answer. */
const RECHECK_WITHIN_MS = 5000;

/** One line of a wait: an object, or a selector that has none. */
export type Row = Pick<TrackedObject, 'verdict' | 'progress'> & Partial<Pick<TrackedObject, 'object' | 'suspect'>>;

/** The entry for a target in a wait's progress. */
export function progressOf(target: Target, { state, message, withoutEvidence }: Verdict): ObjectProgress {
  const { resource, namespace, name } = target;
  const subject = { label: labelOf(target), apiVersion: resource.apiVersion, kind: resource.kind, namespace, name };
  return { ...subject, state, message, causes: [], ...(withoutEvidence && { withoutEvidence }) };
}

/** One object of a wait, and the verdict on it. */
export class TrackedObject {
  readonly target: OneObject;
  /** The version that the verdict is about, if the object is there. */
  object: KubeObject | undefined;
  verdict = UNREAD;
  progress: ObjectProgress;
  readonly #context: WaitContext;
  /** The uid that the name stands for. Until there is one, the object is yet to come, and so cannot be lost. */
  #uid: string | undefined;
  /** The timer for the verdict's `recheck`. */
  #timer: Scope | undefined;

  constructor(target: OneObject, context: WaitContext) {
    this.target = target;
    this.progress = progressOf(target, UNREAD);
    this.#context = context;
    this.#uid = target.uid;
    context.tally[this.verdict.state]++;
  }

  /** The object, if pods and events can tell what holds it up. */
  get suspect(): KubeObject | undefined {
    const { object, verdict } = this;
    return object && canBeDiagnosed(object) && !this.#context.goal.metadataOnly && verdict.code !== 'DELETED'
      ? object
      : undefined;
  }

  /** Takes in what the server has under this object's name. */
  seeNamed(object: KubeObject | undefined): void {
    if (this.verdict.isFinal) return;
    const isLost = this.#uid !== undefined && object?.metadata.uid !== this.#uid;
    if (object && !isLost) this.seeMatching(object);
    else {
      const hint = this.target.hasTtl && !object ? '; its TTL (ttlSecondsAfterFinished) may have removed it' : '';
      const unmet = isLost ? failed('DELETED', `it was deleted${hint}`) : waiting(`it does not exist${hint}`);
      this.seeAbsence(this.#context.goal.ifAbsent ?? unmet);
    }

    // One that was on its way out before the wait began is not the one that is meant. Its successor is.
    if (!this.verdict.isDoomed) this.#uid ??= object?.metadata.uid;
    else if (this.#uid !== undefined) this.#decide(failed('DELETED', 'it is being deleted'));
  }

  /** Takes in a version of the object, which is free to come and go. */
  seeMatching(object: KubeObject): void {
    if (object === this.object) return;
    this.object = object;
    const { cluster, goal, options } = this.#context;
    this.#decide(goal.judge(object, { cluster, options, resource: this.target.resource }));
  }

  /** The object is not there. By default it has left its selector, and so holds up nothing. */
  seeAbsence(verdict = done('gone')): void {
    this.object = undefined;
    this.#decide(verdict);
  }

  /** Takes in what holds the object up just now. If that is certain to stay, it has failed. */
  seeCauses(causes: readonly WaitCause[], isHopeless: boolean): void {
    if (isHopeless) this.#decide(failed('RESOURCE_FAILED', this.verdict.message));
    if (!equalJson(causes, this.progress.causes)) this.progress = { ...this.progress, causes };
  }

  /** The wait's time is up, and with it the time that the object was given to report. */
  stopWaiting(): void {
    if (this.verdict.ifTimeIsUp) this.#decide(this.verdict.ifTimeIsUp);
  }

  #decide(verdict: Verdict): void {
    const { state, message, recheck } = verdict;
    const { cluster, signal, tally } = this.#context;
    tally[this.verdict.state]--;
    tally[state]++;
    this.verdict = verdict;
    if (state !== this.progress.state || message !== this.progress.message) {
      const causes = state === 'done' || verdict.code === 'DELETED' ? [] : this.progress.causes;
      this.progress = { ...progressOf(this.target, verdict), causes };
    }

    this.#timer?.abort();
    if (!recheck) return;
    const ask = (): void => void this.#recheck(verdict, recheck.ask);
    if (recheck.afterMs === 0) ask();
    else {
      this.#timer = new Scope(signal);
      this.#timer.defer(cluster.clock.after(recheck.afterMs, ask));
    }
  }

  async #recheck(provisional: Verdict, ask: Ask): Promise<void> {
    const { cluster, signal } = this.#context;
    using scope = new Scope(signal);
    scope.deadline(cluster.clock, RECHECK_WITHIN_MS, () => undefined);
    const verdict = await ask(scope.signal);
    if (this.verdict === provisional) this.#context.update(() => this.#decide(verdict));
  }
}
