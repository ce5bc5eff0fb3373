import { hasCode, KubeError, messageOf, type ErrorCode } from '../base/errors/index.js';

/** The reasons of the warnings about a WatchOperation, and then those about an Operation. */
export type Reason =
  | 'InvalidManifest'
  | 'EstablishWatched'
  | 'TerminateWatched'
  | 'MissedChanges'
  | 'ListOperations'
  | 'CreateOperation'
  | 'ReplaceRunningOperation'
  | 'GarbageCollectOperations'
  | 'HoldDeletion'
  | 'DeletionHeld'
  | 'SelfTriggering'
  | 'InvalidPipeline'
  | 'BootstrapRequirements'
  | 'FunctionInvocation'
  | 'RunPipelineStep'
  | 'InvalidOutput'
  | 'InvalidResource';

/** A failure that becomes a warning event, and often a condition. */
export class Problem extends KubeError {
  override readonly name: string = 'Problem';
  readonly reason: Reason;

  constructor(reason: Reason, code: ErrorCode, message: string) {
    super(code, message);
    this.reason = reason;
  }

  /** `thrown` as a problem, unless it is one. `context` says what failed. */
  static from(reason: Reason, thrown: unknown, context?: string): Problem {
    if (thrown instanceof Problem) return thrown;
    const code = thrown instanceof KubeError ? thrown.code : 'FUNCTION_FAILED';
    return new Problem(reason, code, context ? `${context}: ${messageOf(thrown)}` : messageOf(thrown));
  }
}

/** Runs `work`, and makes a {@link Problem} of what it throws. */
export async function during<R>(reason: Reason, context: string, work: () => R | Promise<R>): Promise<R> {
  try {
    return await work();
  } catch (thrown) {
    throw Problem.from(reason, thrown, context);
  }
}

/** For a promise's `catch`: makes `undefined` of an error with one of these codes. */
export function ignoring(...codes: ErrorCode[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}
