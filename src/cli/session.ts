import type { Readable } from 'node:stream';
import type { Clock } from '../base/time/index.js';
import type { Output } from './output.js';

/** All that a subcommand may touch of its process. It ends by returning or throwing, never by `process.exit`. */
export interface Session {
  readonly stdin: Readable;
  /** For the result. */
  readonly out: Output;
  /** For warnings and errors. */
  readonly err: Output;
  /** Aborts on Ctrl-C, SIGTERM or a closed pipe. */
  readonly signal: AbortSignal;
  readonly clock: Clock;
}
