import { KubeError } from '../../errors/index.js';

/** Whether an object has become what its spec asks for. */
export interface ResourceStatus {
  readonly status: 'Current' | 'InProgress' | 'Failed' | 'Terminating';
  /** What is still unmet, or what was achieved. It is for people, and may change. */
  readonly message: string;
}

/** It has. */
export const current = (message: string): ResourceStatus => ({ status: 'Current', message });
/** It has not yet. */
export const inProgress = (message: string): ResourceStatus => ({ status: 'InProgress', message });
/** It has not, and somebody needs to act. */
export const failed = (message: string): ResourceStatus => ({ status: 'Failed', message });

/** The error for an object whose status cannot be told. */
export function unreadable(problem: string): KubeError {
  return new KubeError('BAD_OBJECT', `Cannot tell the object's status: ${problem}`);
}
