// Takes Operations to their end, one attempt for each reconcile.
import { trackWrites, type Write } from '../client/cluster/index.js';
import { mergeConditions, type ConditionInput, type ReconcileResult } from '../controller/index.js';
import { KubeError } from '../base/errors/index.js';
import { show } from '../base/arguments/index.js';
import { equalJson } from '../base/formats/index.js';
import { exponentialBackoff, formatDuration } from '../base/time/index.js';
import { Scope } from '../base/cancellation/index.js';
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

/** Aborts an Operation's attempt, if it is in one. */
export function abortAttempt({ attempts }: Context, operation: Operation): void {
  const reason = new KubeError('DELETED', `The Operation ${operation.metadata.name} was replaced or deleted`);
  attempts.get(idOf(operation))?.abort(reason);
}

/** Makes one attempt, unless the Operation has finished or cannot run. */
export async function reconcileOperation(
  context: Context,
  operation: Operation,
  signal: AbortSignal,
): Promise<ReconcileResult> {
  if (hasFinished(operation) || operation.metadata.deletionTimestamp) return {};
  using scope = new Scope(signal);
  context.attempts.set(idOf(operation), scope);
  try {
    const spec = await admit(context, operation, scope.signal);
    if (!spec) return {};
    const started = await update(context, operation, [VALID, RUNNING], {}, scope.signal);
    return started ? await attempt(context, { ...started, spec }, spec.retryLimit, scope.signal) : {};
  } catch (error) {
    // An attempt that was cut short has not failed. If its Operation still exists, the next run begins it again.
    if (scope.signal.aborted) return {};
    throw error;
  } finally {
    context.attempts.delete(idOf(operation));
  }
}

/** The spec with its defaults, if the Operation may run. Otherwise its status says why not. */
async function admit(
  context: Context,
  operation: Operation,
  signal: AbortSignal,
): Promise<ReturnType<typeof operationSpecOf> | undefined> {
  const refuse = async (problem: Problem, reason: string): Promise<undefined> => {
    const invalid = { type: 'ValidPipeline', status: 'False', reason, message: problem.message } as const;
    context.warn(operation, problem);
    await update(context, operation, [invalid, unsynced(problem)], {}, signal);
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
    await update(context, operation, [outcome, SYNCED], {}, signal);
    return undefined;
  }
  const unknown = unknownFunctions(spec, context.functions);
  return unknown ? refuse(unknown, 'MissingCapabilities') : spec;
}

async function attempt(
  context: Context,
  operation: Operation,
  retryLimit: number,
  signal: AbortSignal,
): Promise<ReconcileResult> {
  const { pipeline = [], appliedResourceRefs = [], failures: earlier = 0 } = operation.status ?? {};
  const progress: Progress = {
    outputs: new Map(pipeline.map(({ step, output }) => [step, output])),
    applied: new Map(appliedResourceRefs.map((ref) => [`${ref.apiVersion} ${describe(ref)}`, ref])),
    onResult: (step, { severity, message }) => {
      const type = severity === 'normal' ? 'Normal' : 'Warning';
      context.record(operation, type, 'RunPipelineStep', `Step ${show(step)}: ${message}`);
    },
  };
  const problem = await run(context, operation, progress, signal);
  signal.throwIfAborted();

  const failures = earlier + (problem ? 1 : 0);
  const status = {
    ...(failures > 0 && { failures }),
    ...(progress.outputs.size > 0 && {
      pipeline: Array.from(progress.outputs, ([step, output]) => ({ step, output })),
    }),
    ...(progress.applied.size > 0 && { appliedResourceRefs: [...progress.applied.values()] }),
  };
  if (problem) context.warn(operation, problem);
  if (problem && failures < retryLimit) {
    await update(context, operation, [unsynced(problem)], status, signal);
    return { requeueAfterMs: exponentialBackoff(failures, 1000, 60_000) };
  }
  const outcome = problem ? failed(`The retryLimit of ${retryLimit} is reached. ${problem.message}`) : SUCCEEDED;
  await update(context, operation, [outcome, SYNCED], status, signal);
  return {};
}

/** Resolves to what went wrong, if anything did. */
async function run(
  { cluster, functions, depths, lastSeen }: Context,
  operation: Operation,
  progress: Progress,
  signal: AbortSignal,
): Promise<Problem | undefined> {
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

async function update(
  { cluster, storage }: Context,
  operation: Operation,
  conditions: ConditionInput[],
  fields: OperationStatus,
  signal: AbortSignal,
): Promise<Operation | undefined> {
  const status = {
    ...operation.status,
    ...fields,
    conditions: mergeConditions(operation, conditions, { clock: cluster.clock }),
  };
  return equalJson(status, operation.status) ? operation : storage.operations.setStatus(operation, status, signal);
}
