import { messageOf } from '../errors/index.js';
import { operationSpecOf, watchOperationSpecOf } from './objects/index.js';
import type { OperationsManifest } from './options.js';
import { unknownFunctions, type OperationFunctions } from './pipeline/index.js';

/** Why a manifest could not run with these functions on any cluster, if it could not. */
export function problemWith(manifest: OperationsManifest, functions: OperationFunctions): string | undefined {
  try {
    const spec =
      manifest.kind === 'Operation' ? operationSpecOf(manifest) : watchOperationSpecOf(manifest).operationTemplate.spec;
    return unknownFunctions(spec, functions)?.message;
  } catch (error) {
    return messageOf(error);
  }
}
