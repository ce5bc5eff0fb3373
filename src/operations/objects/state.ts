import { findCondition } from '../../controller/index.js';
import type { Operation, WatchOperation } from './types.js';

/** How an Operation has ended: `undefined` until it has. */
export function outcomeOf(operation: Operation): 'succeeded' | 'failed' | undefined {
  const status = findCondition(operation, 'Succeeded')?.status;
  if (status === 'True') return 'succeeded';
  return status === 'False' ? 'failed' : undefined;
}

/** Whether an Operation will never run again. */
export const hasFinished = (operation: Operation): boolean => outcomeOf(operation) !== undefined;

/** Whether an Operation is in an attempt, or between two. */
export const isRunning = (operation: Operation): boolean =>
  findCondition(operation, 'Succeeded')?.reason === 'PipelineRunning' && !isInvalid(operation);

/** Whether an Operation cannot run until its pipeline or the engine's functions change. */
export const isInvalid = (operation: Operation): boolean =>
  findCondition(operation, 'ValidPipeline')?.status === 'False';

/** Whether a WatchOperation has the annotation that pauses it. */
export const isPaused = ({ metadata }: WatchOperation): boolean =>
  metadata.annotations?.['crossplane.io/paused'] === 'true';
