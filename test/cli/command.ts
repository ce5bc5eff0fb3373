import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { EXIT, Interruption } from '../../src/cli/exit.js';
import { run } from '../../src/cli/program.js';
import { systemClock } from '../../src/time/index.js';

/** Runs the command in this process. `stdout` and `stderr` grow as it writes; `ended` gives them with the exit code. */
export function start(args, { stdin = '', env = {}, terminal = undefined, clock = systemClock } = {}) {
  const lifetime = new AbortController();
  const running = { stdout: '', stderr: '', interrupt: () => lifetime.abort(new Interruption(EXIT.interrupted)) };
  const capture = (name) => {
    const write = (chunk, _encoding, done) => {
      running[name] += chunk;
      done();
    };
    return Object.assign(new Writable({ write }), terminal && { isTTY: true, ...terminal });
  };
  const streams = { stdin: Readable.from([Buffer.from(stdin)]), stdout: capture('stdout'), stderr: capture('stderr') };
  const ended = run(args, { ...streams, env, clock, signal: lifetime.signal }).then((code) => ({
    code,
    stdout: running.stdout,
    stderr: running.stderr,
  }));
  onTestFinished(async () => {
    running.interrupt();
    await ended;
  });
  return Object.assign(running, { ended });
}

/** Runs the command in this process, to its end. */
export function command(args, options = {}) {
  return start(args, options).ended;
}

/** Runs the command as a process of its own, for what needs signals or pipes. */
export function spawnCommand(args) {
  const main = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));
  const child = spawn(process.execPath, ['--import', 'tsx', main, ...args]);
  const running = { child, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (running[name] += chunk));
  const ended = new Promise((resolve) => child.on('close', (code) => resolve({ code, stderr: running.stderr })));
  onTestFinished(() => void child.kill('SIGKILL'));
  return Object.assign(running, { ended });
}

/** A folder with these files, which lasts as long as the test. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'kube-informers-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
