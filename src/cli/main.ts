#!/usr/bin/env node
import { systemClock } from '../base/time/index.js';
import { EXIT, Interruption } from './exit.js';
import { run } from './program.js';

const { argv, env, stdin, stdout, stderr } = process;
const lifetime = new AbortController();

// Only the first signal is handled, so a second one kills a command that is slow to stop.
process.once('SIGINT', () => lifetime.abort(new Interruption(EXIT.interrupted)));
process.once('SIGTERM', () => lifetime.abort(new Interruption(EXIT.terminated)));
stdout.on('error', (error: NodeJS.ErrnoException) => {
  lifetime.abort(error.code === 'EPIPE' ? new Interruption(EXIT.closedPipe) : error);
});
// There is nowhere left to report this.
stderr.on('error', () => undefined);

// This stands if the event loop runs dry before the command has ended, which must not pass for success.
process.exitCode = EXIT.failure;
void run(argv.slice(2), { env, stdin, stdout, stderr, signal: lifetime.signal, clock: systemClock }).then((code) => {
  process.exitCode = code;
  // Output that nobody is reading, as behind a pager, must not keep an interrupted command alive.
  if (lifetime.signal.aborted && stdout.writableLength > 0) process.exit();
});
