import { controllerOf } from '../../controller/index.js';
import type { Context } from '../context.js';
import type { Operation, WatchOperation } from '../objects/index.js';
import { Problem, type Reason } from '../problem.js';

/** One reconcile of a WatchOperation. A part of it that fails is noted, and holds up no other part. */
export class Reconciliation {
  readonly context: Context;
  readonly owner: WatchOperation;
  readonly signal: AbortSignal;
  /** The WatchOperation's Operations, with those that this reconcile has created and without those that it has deleted. */
  operations: Operation[];
  readonly problems: Problem[] = [];
  /** When the next reconcile is due, if nothing happens before. */
  dueAt = Infinity;

  constructor(context: Context, owner: WatchOperation, signal: AbortSignal) {
    this.context = context;
    this.owner = owner;
    this.signal = signal;
    const isOwn = ({ metadata }: Operation): boolean =>
      !metadata.deletionTimestamp && (metadata.ownerReferences ?? []).some(({ uid }) => uid === owner.metadata.uid);
    this.operations = context.storage.operations.cache.list().filter(isOwn);
  }

  /** Resolves to what `work` gives, or to `undefined` if it fails. `what` says what has then gone wrong. */
  async attempt<R>(reason: Reason, what: string | undefined, work: () => R | Promise<R>): Promise<R | undefined> {
    try {
      return await work();
    } catch (thrown) {
      this.signal.throwIfAborted();
      this.problems.push(Problem.from(reason, thrown, what));
      return undefined;
    }
  }

  /** Asks for another reconcile at this time on the cluster's clock, or sooner. */
  requeueAt(time: number): void {
    this.dueAt = Math.min(this.dueAt, time);
  }

  /** The Operation of this name, unless it is an earlier namesake's and only waits for the garbage collector. */
  find(name: string): Operation | undefined {
    const operation = this.context.storage.operations.cache.get(name);
    const { uid } = this.owner.metadata;
    return operation && (controllerOf(operation)?.uid ?? uid) === uid ? operation : undefined;
  }

  /** Deletes one of the Operations. */
  async delete(operation: Operation): Promise<void> {
    await this.context.storage.operations.delete(operation, this.signal);
    this.operations = this.operations.filter((other) => other !== operation);
  }
}
