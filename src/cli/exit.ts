import { hasCode, KubeError } from '../base/errors/index.js';

/** The command's exit codes. Those for signals are what a shell reports: 128 and the signal's number. */
export const EXIT = {
  success: 0,
  failure: 1,
  wrongCall: 2,
  interrupted: 130,
  closedPipe: 141,
  terminated: 143,
} as const;

/** Why the session's signal aborts: Ctrl-C, SIGTERM or a closed pipe. The command then ends without a message. */
export class Interruption extends Error {
  readonly exitCode: number;

  constructor(exitCode: number) {
    super('The command was interrupted');
    this.exitCode = exitCode;
  }
}

/** The error for arguments or input files that cannot be right, whatever the cluster holds. */
export function wrongCall(message: string): KubeError {
  return new KubeError('INVALID_ARGUMENT', message);
}

/** The exit code for what a subcommand threw. */
export function exitCodeOf(thrown: unknown): number {
  if (thrown instanceof Interruption) return thrown.exitCode;
  const isWrongCall = hasCode(thrown, 'INVALID_ARGUMENT', 'INVALID_SELECTOR', 'INVALID_CONFIG', 'UNKNOWN_RESOURCE');
  return isWrongCall ? EXIT.wrongCall : EXIT.failure;
}
