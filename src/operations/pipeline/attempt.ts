import { show } from '../../base/arguments/index.js';
import { stringifyJson, type JsonObject } from '../../base/formats/index.js';
import { describe, PREFIX, refTo, type ObjectRef, type Operation, type OperationSpec } from '../objects/index.js';
import { during, Problem } from '../problem.js';
import { resourceOf } from './fetch.js';
import type { FunctionResult, OperationFunctions } from './function.js';
import { Redactor } from './secrets.js';
import { runStep, type Attempt, type State } from './step.js';

/** Takes what an attempt produces, as it does, so that one that fails still leaves a record. */
export interface Progress {
  readonly outputs: Map<string, JsonObject>;
  readonly applied: Map<string, ObjectRef>;
  onResult(step: string, result: FunctionResult): void;
}

/** Of all steps together. A status that the server cannot store would have the pipeline run for ever. */
const LARGEST_OUTPUT = 512 * 1024;

/** The problem with a pipeline that calls functions which the engine lacks, if it does. */
export function unknownFunctions({ pipeline }: OperationSpec, functions: OperationFunctions): Problem | undefined {
  const unknown = pipeline.filter(({ functionRef }) => !Object.hasOwn(functions, functionRef.name));
  if (unknown.length === 0) return undefined;
  const calls = unknown.map(
    ({ step, functionRef }) => `Step ${show(step)} calls the unknown function ${show(functionRef.name)}`,
  );
  const known = Object.keys(functions).map(show).join(', ') || 'none';
  return new Problem('InvalidPipeline', 'INVALID_PIPELINE', `${calls.join('. ')}. The engine has: ${known}`);
}

/** Runs every step, and applies what they desire. Throws a {@link Problem}, which holds no Secret's data. */
export async function runPipeline(
  { metadata, spec }: Operation,
  setting: Omit<Attempt, 'trigger' | 'redactor'>,
  progress: Progress,
): Promise<void> {
  const redactor = new Redactor();
  const attempt = { ...setting, trigger: spec.trigger, redactor };
  try {
    let state: State = { desired: {}, context: {} };
    for (const step of spec.pipeline) {
      const { results = [], output, desired, context } = await runStep(attempt, step, state);
      for (const object of Object.values(desired)) redactor.learn(object);
      for (const { severity, message } of results) {
        if (severity === 'fatal') {
          throw new Problem(
            'RunPipelineStep',
            'FUNCTION_FAILED',
            `Step ${show(step.step)} gave a fatal result: ${message}`,
          );
        }
        progress.onResult(step.step, { severity, message: redactor.text(message) });
      }
      if (output) keepOutput(progress, step.step, redactor.object(output));
      state = { desired, context };
    }
    await apply(attempt, state, `${PREFIX}operation/${metadata.uid ?? ''}`, progress);
  } catch (thrown) {
    const { reason, code, message } = Problem.from('FunctionInvocation', thrown);
    throw new Problem(reason, code, redactor.text(message));
  }
}

function keepOutput({ outputs }: Progress, step: string, output: JsonObject): void {
  const bytes = Buffer.byteLength(stringifyJson([...new Map(outputs).set(step, output).values()]));
  if (bytes > LARGEST_OUTPUT) {
    const message = `With that of step ${show(step)}, the outputs take ${bytes} bytes. The limit is ${LARGEST_OUTPUT}`;
    throw new Problem('InvalidOutput', 'FUNCTION_FAILED', message);
  }
  outputs.set(step, output);
}

/** In order, so that a Namespace or a CRD can come before what needs it. */
async function apply(
  { cluster, signal }: Attempt,
  { desired }: State,
  fieldManager: string,
  { applied }: Progress,
): Promise<void> {
  for (const [name, object] of Object.entries(desired)) {
    await during('InvalidResource', `Cannot apply the desired resource ${show(name)}`, async () => {
      const resource = await resourceOf(cluster, refTo(object), signal);
      signal.throwIfAborted();
      const ref = refTo(await cluster.api(resource).apply(object, { fieldManager, force: true, adopt: true, signal }));
      applied.set(`${ref.apiVersion} ${describe(ref)}`, ref);
    });
  }
}
