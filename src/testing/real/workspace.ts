import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { basename, join } from 'node:path';
import { KubeError } from '../../base/errors/index.js';

/**
 * A script that outlives the process that started it, to clean up however that one ends. It reads "+PID" and "-PID"
 * lines, and when its input closes it kills the processes that are left and removes the folder.
 */
const JANITOR = `
  const running = new Set();
  require('node:readline')
    .createInterface({ input: process.stdin })
    .on('line', (line) => running[line.startsWith('+') ? 'add' : 'delete'](Number(line.slice(1))))
    .on('close', () => {
      for (const pid of running) try { process.kill(pid, 'SIGKILL'); } catch {}
      require('node:fs').rmSync(process.env.WORKSPACE, { recursive: true, force: true, maxRetries: 10 });
    });`;

/** A process that runs in a workspace. */
export interface Program {
  readonly name: string;
  readonly child: ChildProcess;
  isRunning(): boolean;
  /** The last lines that it wrote. */
  tail(): string;
  /** Resolves to its exit code, or to null if it was killed. */
  exited(): Promise<number | null>;
  /** Sends SIGKILL and waits for the end. */
  kill(): Promise<void>;
}

/** A temporary folder and the processes that run in it. None of them outlives this process, even if it is killed. */
export class Workspace implements AsyncDisposable {
  readonly dir: string;
  readonly #janitor: ChildProcess;
  readonly #janitorExited: () => Promise<unknown>;
  readonly #programs = new Set<Program>();
  #closed = false;

  constructor(prefix: string) {
    this.dir = mkdtempSync(prefix);
    // In a process group of its own, which Ctrl-C does not reach.
    this.#janitor = spawn(process.execPath, ['-e', JANITOR], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: { ...process.env, NODE_OPTIONS: '', WORKSPACE: this.dir },
    });
    (this.#janitor.stdin as Socket).unref();
    this.#janitorExited = background(this.#janitor);
  }

  /** Starts a program, which logs to `NAME.log` in the folder. */
  start(command: string, args: readonly string[]): Program {
    const name = basename(command);
    if (this.#closed) throw new KubeError('STOPPED', `Cannot start ${name}: its workspace is closed`);
    const log = join(this.dir, `${name}.log`);
    const output = openSync(log, 'a');
    const child = spawn(command, args, { stdio: ['ignore', output, output] });
    closeSync(output);
    const exited = background(child);
    const program: Program = {
      name,
      child,
      exited,
      isRunning: () => child.pid !== undefined && (child.exitCode ?? child.signalCode) === null,
      tail: () => readFileSync(log, 'utf8').trimEnd().split('\n').slice(-10).join('\n'),
      async kill() {
        child.kill('SIGKILL');
        await exited();
      },
    };
    const { pid } = child;
    if (pid === undefined) return program;
    this.#programs.add(program);
    this.#janitor.stdin?.write(`+${pid}\n`);
    child.once('exit', () => {
      this.#programs.delete(program);
      this.#janitor.stdin?.write(`-${pid}\n`);
    });
    return program;
  }

  /** Kills the programs and removes the folder. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#programs].map((program) => program.kill()));
    this.#janitor.stdin?.end();
    await this.#janitorExited();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Returns a way to wait for the child. Until that is used, the child does not keep this process alive. */
function background(child: ChildProcess): () => Promise<number | null> {
  const exit = new Promise<number | null>((resolve) => child.once('exit', resolve).once('error', () => resolve(null)));
  child.unref();
  return () => {
    child.ref();
    return exit;
  };
}
