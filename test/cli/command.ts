import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { EXIT, Interruption } from '../../src/cli/exit.js';
import { run } from '../../src/cli/program.js';
import { systemClock, type Clock } from '../../src/base/time/index.js';

/** The surroundings of the command. By default it writes into pipes. */
export interface Surroundings {
  readonly stdin?: string;
  readonly env?: Record<string, string>;
  readonly terminal?: { readonly columns: number; readonly rows: number };
  readonly clock?: Clock;
}

/** Runs the command in this process. `stdout` and `stderr` grow as it writes; `ended` gives them with the exit code. */
export function start(args: string[], { stdin = '', env = {}, terminal, clock = systemClock }: Surroundings = {}) {
  const lifetime = new AbortController();
  const running = { stdout: '', stderr: '', interrupt: () => lifetime.abort(new Interruption(EXIT.interrupted)) };
  const capture = (name: 'stdout' | 'stderr') => {
    const stream = new Writable({
      write(chunk, _encoding, done) {
        running[name] += chunk;
        done();
      },
    });
    return Object.assign(stream, terminal && { isTTY: true, ...terminal });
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
export function command(args: string[], surroundings?: Surroundings) {
  return start(args, surroundings).ended;
}

/** Runs the command as a process of its own, for what needs signals or pipes. */
export function spawnCommand(args: string[]) {
  const main = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));
  const child = spawn(process.execPath, ['--import', 'tsx', main, ...args]);
  const running = { child, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (running[name] += chunk));
  const ended = new Promise((resolve) => child.on('close', (code) => resolve({ code, stderr: running.stderr })));
  onTestFinished(() => void child.kill('SIGKILL'));
  return Object.assign(running, { ended });
}

/** A folder with these files, which lasts as long as the test. */
export function folderWith(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'kube-informers-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The lines of some output, without the time of day that starts them. */
export function linesOf(output: string): string[] {
  return output
    .split('\n')
    .slice(0, -1)
    .map((line) => line.replace(/^(\d\d:\d\d:\d\d|TIME +) {2}/, ''));
}

/** Text that would clear the screen, set the window's title, forge a line and reverse what follows. */
export const UNRULY_TEXT = 'a\x1b[2J\x1b]0;title\x07\x9b1m\r\nforged\u202e';

/** Finds any control character but a line break. */
export const RAW_CONTROL = /[^\P{Cc}\n]|\u202e/u;
