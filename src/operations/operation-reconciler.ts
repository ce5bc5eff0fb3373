import type { Write } from '../cluster/index.js';
import { mergeConditions, trackWrites, type ConditionInput, type ReconcileResult } from '../controller/index.js';
import { KubeError } from '../errors/index.js';
import { show } from '../arguments/index.js';
import { equalJson } from '../formats/index.js';
import { exponentialBackoff, formatDuration } from '../time/index.js';
import { Scope } from '../cancellation/index.js';
import type { Context } from './context.js';
import { describe, hasFinished, idOf, operationSpecOf, type Operation, type OperationStatus } from './objects/index.js';
import { runPipeline, unknownFunctions, type Progress } from './pipeline/index.js';
import { Problem } from './problem.js';

const ATTEMPT_MS = 120_000;

const SYNCED: ConditionInput = { type: 'Synced', status: 'True', reason: 'ReconcileSuccess' };
const VALID: ConditionInput = { type: 'ValidPipeline', status: 'True', reason: 'ValidPipeline' };
const RUNNING: ConditionInput = { type: 'Succeeded', status: 'Unknown', reason: 'PipelineRunning' };
const SUCCEEDED: ConditionInput = { type: 'Succeeded', status: 'True', reason: 'PipelineSuccess' };
const failed = (message: string): ConditionInput => ({
  type: 'Succeeded',
  status: 'False',
  reason: 'PipelineError',
  message,
});
const unsynced = ({ message }: Problem): ConditionInput => ({
  type: 'Synced',
  status: 'False',
  reason: 'ReconcileError',
  message,
});

/** Takes Operations to their end, one attempt for each reconcile. */
export class OperationReconciler {
  readonly #context: Context;
  /** The attempts under way, by the uid of their Operation. */
  readonly #attempts = new Map<string, Scope>();

  constructor(context: Context) {
    this.#context = context;
    context.storage.operations.subscribe((operation, isGone) => {
      const isDeleted = isGone || operation.metadata.deletionTimestamp !== undefined;
      if (isDeleted) this.abort(operation);
      if (isDeleted || hasFinished(operation)) context.lastSeen.delete(operation.metadata.name);
    }, context.signal);
  }

  /** Aborts an Operation's attempt, if it is in one. */
  readonly abort = (operation: Operation): void => {
    const reason = new KubeError('DELETED', `The Operation ${operation.metadata.name} was replaced or deleted`);
    this.#attempts.get(idOf(operation))?.abort(reason);
  };

  /** Makes one attempt, unless the Operation has finished or cannot run. */
  readonly reconcile = async (
    operation: Operation,
    { signal }: { readonly signal: AbortSignal },
  ): Promise<ReconcileResult> => {
    if (hasFinished(operation) || operation.metadata.deletionTimestamp) return {};
    using scope = new Scope(signal);
    this.#attempts.set(idOf(operation), scope);
    try {
      const spec = await this.#admit(operation, scope.signal);
      if (!spec) return {};
      const started = await this.#update(operation, [VALID, RUNNING], {}, scope.signal);
      return started ? await this.#attempt({ ...started, spec }, spec.retryLimit, scope.signal) : {};
    } catch (error) {
      // An attempt that was cut short has not failed. If its Operation still exists, the next run begins it again.
      if (scope.signal.aborted) return {};
      throw error;
    } finally {
      this.#attempts.delete(idOf(operation));
    }
  };

  /** The spec with its defaults, if the Operation may run. Otherwise its status says why not. */
  async #admit(operation: Operation, signal: AbortSignal): Promise<ReturnType<typeof operationSpecOf> | undefined> {
    const refuse = async (problem: Problem, reason: string): Promise<undefined> => {
      const invalid = { type: 'ValidPipeline', status: 'False', reason, message: problem.message } as const;
      this.#context.warn(operation, problem);
      await this.#update(operation, [invalid, unsynced(problem)], {}, signal);
      return undefined;
    };
    let spec;
    try {
      spec = operationSpecOf(operation);
    } catch (error) {
      return refuse(Problem.from('InvalidPipeline', error), 'InvalidManifest');
    }
    if ((operation.status?.failures ?? 0) >= spec.retryLimit) {
      const outcome = failed(`The retryLimit of ${spec.retryLimit} allows no attempt`);
      await this.#update(operation, [outcome, SYNCED], {}, signal);
      return undefined;
    }
    const unknown = unknownFunctions(spec, this.#context.functions);
    return unknown ? refuse(unknown, 'MissingCapabilities') : spec;
  }

  async #attempt(operation: Operation, retryLimit: number, signal: AbortSignal): Promise<ReconcileResult> {
    const { pipeline = [], appliedResourceRefs = [], failures: earlier = 0 } = operation.status ?? {};
    const progress: Progress = {
      outputs: new Map(pipeline.map(({ step, output }) => [step, output])),
      applied: new Map(appliedResourceRefs.map((ref) => [`${ref.apiVersion} ${describe(ref)}`, ref])),
      onResult: (step, { severity, message }) => {
        const type = severity === 'normal' ? 'Normal' : 'Warning';
        this.#context.record(operation, type, 'RunPipelineStep', `Step ${show(step)}: ${message}`);
      },
    };
    const problem = await this.#run(operation, progress, signal);
    signal.throwIfAborted();

    const failures = earlier + (problem ? 1 : 0);
    const status = {
      ...(failures > 0 && { failures }),
      ...(progress.outputs.size > 0 && {
        pipeline: Array.from(progress.outputs, ([step, output]) => ({ step, output })),
      }),
      ...(progress.applied.size > 0 && { appliedResourceRefs: [...progress.applied.values()] }),
    };
    if (problem) this.#context.warn(operation, problem);
    if (problem && failures < retryLimit) {
      await this.#update(operation, [unsynced(problem)], status, signal);
      return { requeueAfterMs: exponentialBackoff(failures, 1000, 60_000) };
    }
    const outcome = problem ? failed(`The retryLimit of ${retryLimit} is reached. ${problem.message}`) : SUCCEEDED;
    await this.#update(operation, [outcome, SYNCED], status, signal);
    return {};
  }

  /** Resolves to what went wrong, if anything did. */
  async #run(operation: Operation, progress: Progress, signal: AbortSignal): Promise<Problem | undefined> {
    const { cluster, functions, depths, lastSeen } = this.#context;
    using scope = new Scope(signal);
    scope.deadline(
      cluster.clock,
      ATTEMPT_MS,
      () => new KubeError('TIMEOUT', `the attempt took longer than ${formatDuration(ATTEMPT_MS)}`),
    );
    const setting = { cluster, functions, lastSeen: lastSeen.get(operation.metadata.name), signal: scope.signal };
    try {
      const onWrite = (write: Write): void => depths.note(write, operation.spec.trigger?.depth ?? 0);
      await trackWrites(cluster, onWrite, () => runPipeline(operation, setting, progress));
      return undefined;
    } catch (thrown) {
      return thrown as Problem;
    }
  }

  async #update(
    operation: Operation,
    conditions: ConditionInput[],
    fields: OperationStatus,
    signal: AbortSignal,
  ): Promise<Operation | undefined> {
    const { cluster, storage } = this.#context;
    const status = {
      ...operation.status,
      ...fields,
      conditions: mergeConditions(operation, conditions, { clock: cluster.clock }),
    };
    return equalJson(status, operation.status) ? operation : storage.operations.setStatus(operation, status, signal);
  }
}
