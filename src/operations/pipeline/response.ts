import { KubeError, messageOf } from '../../base/errors/index.js';
import { copyJson, type JsonObject } from '../../base/formats/index.js';
import { conform, RESPONSE } from '../objects/index.js';
import type { DesiredObject, FunctionResponse } from './function.js';
import type { Redactor } from './secrets.js';

/** A response that has been checked, and that its function can no longer change. */
export interface Response extends FunctionResponse {
  readonly output?: JsonObject;
  readonly context?: JsonObject;
  readonly desired?: Readonly<Record<string, DesiredObject>>;
}

/** Checks what a function returned. A misspelt field is refused, as it would otherwise pass for success. */
export function toResponse(returned: unknown, redactor: Redactor): Response {
  const problems: string[] = [];
  try {
    const { response } = copyJson({ response: returned ?? {} });
    const { requirements, schemaRequirements, results } = conform(RESPONSE, response, 'response', problems) as Response;
    // The rest stays as it was given: there, `null` is a value.
    const { output, desired, context } = response as { [K in keyof Response]: Response[K] | null };
    const given = { output: output ?? undefined, desired: desired ?? undefined, context: context ?? undefined };
    if (problems.length === 0) return { ...given, requirements, schemaRequirements, results };
    // A problem quotes only the start of a long value, which no later search for whole values would find.
    problems.length = 0;
    conform(RESPONSE, redactor.object({ response }).response, 'response', problems);
  } catch (error) {
    problems.push(`the response is not JSON (${messageOf(error)})`);
  }
  throw new KubeError('FUNCTION_FAILED', problems.join('; '));
}
