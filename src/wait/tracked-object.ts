import type { Cluster } from '../cluster/index.js';
import type { KubeObject } from '../resources/index.js';
import { Scope } from '../cancellation/index.js';
import { DELETION, done, failed, waiting, type Goal, type Verdict } from './goals.js';
import type { ObjectProgress } from './progress.js';
import { labelOf, type OneObject, type Target } from './targets.js';

/** What the parts of one wait share. */
export interface WaitContext {
  readonly cluster: Cluster;
  readonly goal: Goal;
  /** Aborts when the wait has its outcome. */
  readonly signal: AbortSignal;
  /** How many objects are in each state. One that has left the wait is done. */
  readonly tally: Record<Verdict['state'], number>;
  /** Runs `change`, and then sees whether the wait is over. If `change` throws, the wait rejects. */
  update(change?: () => void): void;
}

/** What is known of a target before the first sync. */
export const UNREAD = waiting('not read from the server yet');
/** After this long, a verdict is settled without the server's answer. */
const SETTLE_WITHIN_MS = 5000;

/** The entry for a target in a wait's progress. */
export function progressOf(target: Target, { state, message }: Verdict): ObjectProgress {
  const { resource, namespace, name } = target;
  const { apiVersion, kind } = resource;
  return { label: labelOf(target), apiVersion, kind, namespace, name, state, message };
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
    if (object && !isLost) this.seeMatching(object);
    else if (this.#context.goal === DELETION) this.#decide({ ...done('gone'), isFinal: true });
    else this.#decide(isLost ? failed('DELETED', 'it was deleted') : waiting('it does not exist'));

    // One that was on its way out before the wait began is not the one that is meant. Its successor is.
    if (!this.verdict.isDoomed) this.#uid ??= object?.metadata.uid;
    else if (this.#uid !== undefined) this.#decide(failed('DELETED', 'it is being deleted'));
  }

  /** Takes in a version of the object, which is free to come and go. */
  seeMatching(object: KubeObject): void {
    if (object === this.object) return;
    this.object = object;
    const verdict = this.#context.goal.judge(object);
    this.#decide(verdict);
    if (verdict.settle) void this.#settle(verdict, verdict.settle);
  }

  /** The object no longer matches its selector, and so holds up nothing. */
  leave(): void {
    this.#decide(done('gone'));
    this.object = undefined;
  }

  #decide(verdict: Verdict): void {
    const { state, message } = verdict;
    this.#context.tally[this.verdict.state]--;
    this.#context.tally[state]++;
    this.verdict = verdict;
    if (state !== this.progress.state || message !== this.progress.message) {
      this.progress = progressOf(this.target, verdict);
    }
  }

  async #settle(provisional: Verdict, settle: NonNullable<Verdict['settle']>): Promise<void> {
    const { cluster, signal } = this.#context;
    using scope = new Scope(signal);
    scope.deadline(cluster.clock, SETTLE_WITHIN_MS, () => undefined);
    const verdict = await settle(cluster, scope.signal);
    if (this.verdict === provisional) this.#context.update(() => this.#decide(verdict));
  }
}
