import type { Cluster } from '../cluster/index.js';
import type { KubeObject } from '../resources/index.js';
import { equalJson } from '../formats/index.js';
import { Scope } from '../cancellation/index.js';
import { DELETION, done, failed, waiting, type Goal, type Verdict } from './goals/index.js';
import type { Cause } from './diagnosis/index.js';
import type { WaitOptions } from './options.js';
import { NOT_READ, type ObjectProgress } from './progress.js';
import { labelOf, type OneObject, type Target } from './targets.js';

/** What the parts of one wait share. */
export interface WaitContext {
  readonly cluster: Cluster;
  readonly goal: Goal;
  readonly options: WaitOptions;
  /** Aborts when the wait has its outcome. */
  readonly signal: AbortSignal;
  /** How many objects are in each state. One that has left the wait is done. */
  readonly tally: Record<Verdict['state'], number>;
  /** Runs `change`, and then sees whether the wait is over. If `change` throws, the wait rejects. */
  update(change?: () => void): void;
}

/** What is known of a target before the first sync. */
export const UNREAD = waiting(NOT_READ);
/** After this long, a verdict is settled without the server's answer. */
const SETTLE_WITHIN_MS = 5000;

/** The entry for a target in a wait's progress. */
export function progressOf(target: Target, { state, message, withoutEvidence }: Verdict): ObjectProgress {
  const { resource, namespace, name } = target;
  const { apiVersion, kind } = resource;
  return {
    label: labelOf(target),
    apiVersion,
    kind,
    namespace,
    name,
    state,
    message,
    ...(withoutEvidence && { withoutEvidence }),
  };
}

/** One object of a wait, and the verdict on it. */
export class TrackedObject {
  readonly target: OneObject;
  /** The last version that was judged. */
  object: KubeObject | undefined;
  verdict = UNREAD;
  progress: ObjectProgress;
  readonly #context: WaitContext;
  /** The uid that the name stands for. Until there is one, the object is yet to come, and so cannot be lost. */
  #uid: string | undefined;
  /** The timer for the verdict's `later`. */
  #timer: Scope | undefined;

  constructor(target: OneObject, context: WaitContext) {
    this.target = target;
    this.progress = progressOf(target, UNREAD);
    this.#context = context;
    this.#uid = target.uid;
    context.tally[this.verdict.state]++;
  }

  /** Takes in what the server has under this object's name. */
  seeNamed(object: KubeObject | undefined): void {
    if (this.verdict.isFinal) return;
    const isLost = this.#uid !== undefined && object?.metadata.uid !== this.#uid;
    const hint = this.target.hasTtl && !object ? '; its TTL (ttlSecondsAfterFinished) may have removed it' : '';
    if (object && !isLost) this.seeMatching(object);
    else if (this.#context.goal === DELETION) this.#decide({ ...done('gone'), isFinal: true });
    else this.#decide(isLost ? failed('DELETED', `it was deleted${hint}`) : waiting(`it does not exist${hint}`));

    // One that was on its way out before the wait began is not the one that is meant. Its successor is.
    if (!this.verdict.isDoomed) this.#uid ??= object?.metadata.uid;
    else if (this.#uid !== undefined) this.#decide(failed('DELETED', 'it is being deleted'));
  }

  /** Takes in a version of the object, which is free to come and go. */
  seeMatching(object: KubeObject): void {
    if (object === this.object) return;
    this.object = object;
    const { goal, options } = this.#context;
    this.#decide(goal.judge(object, this.target.resource, options));
  }

  /** Takes in what holds the object up just now. If that is certain to stay, it has failed. */
  seeCauses(causes: readonly Cause[], isHopeless: boolean): void {
    if (isHopeless) this.#decide(failed('RESOURCE_FAILED', this.verdict.message));
    if (!equalJson(causes, this.progress.causes ?? [])) this.progress = { ...this.progress, causes };
  }

  /** The wait's time is up, and with it the time that the object was given to report. */
  stopWaiting(): void {
    const verdict = this.verdict.later?.verdict;
    if (verdict && verdict.state !== 'waiting') this.#decide(verdict);
  }

  /** The object no longer matches its selector, and so holds up nothing. */
  leave(): void {
    this.#decide(done('gone'));
    this.object = undefined;
  }

  #decide(verdict: Verdict): void {
    const { state, message, settle, later } = verdict;
    const { cluster, signal, tally } = this.#context;
    tally[this.verdict.state]--;
    tally[state]++;
    this.verdict = verdict;
    if (state !== this.progress.state || message !== this.progress.message) {
      const causes = state === 'done' || verdict.code === 'DELETED' ? undefined : this.progress.causes;
      this.progress = { ...progressOf(this.target, verdict), ...(causes && { causes }) };
    }

    this.#timer?.abort();
    if (later) {
      this.#timer = new Scope(signal);
      const onTime = (): void => this.#context.update(() => this.#decide(later.verdict));
      this.#timer.defer(cluster.clock.after(later.afterMs, onTime));
    }
    if (settle) void this.#settle(verdict, settle);
  }

  async #settle(provisional: Verdict, settle: NonNullable<Verdict['settle']>): Promise<void> {
    const { cluster, signal } = this.#context;
    using scope = new Scope(signal);
    scope.deadline(cluster.clock, SETTLE_WITHIN_MS, () => undefined);
    const verdict = await settle(cluster, scope.signal);
    if (this.verdict === provisional) this.#context.update(() => this.#decide(verdict));
  }
}
