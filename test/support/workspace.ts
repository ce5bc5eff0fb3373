import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const JANITOR = fileURLToPath(new URL('janitor.mjs', import.meta.url));

/** A process that runs in a workspace. */
export interface Program {
  readonly name: string;
  readonly child: ChildProcess;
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
    this.#janitor = spawn(process.execPath, [JANITOR, this.dir], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: { ...process.env, NODE_OPTIONS: '' },
    });
    (this.#janitor.stdin as Socket).unref();
    this.#janitorExited = background(this.#janitor);
  }

  /** Starts a program, which logs to `NAME.log` in the folder. */
  start(command: string, args: readonly string[]): Program {
    const name = basename(command);
    if (this.#closed) throw new Error(`Cannot start ${name}: its workspace is closed`);
    const log = join(this.dir, `${name}.log`);
    const output = openSync(log, 'a');
    const child = spawn(command, args, { stdio: ['ignore', output, output] });
    closeSync(output);
    const exited = background(child);
    const program: Program = {
      name,
      child,
      exited,
      tail: () => readFileSync(log, 'utf8').trimEnd().split('\n').slice(-10).join('\n'),
      async kill() {
        child.kill('SIGKILL');
        await exited();
      },
    };
    if (child.pid === undefined) return program;
    this.#programs.add(program);
    this.#janitor.stdin?.write(`+${child.pid}\n`);
    child.once('exit', () => {
      this.#programs.delete(program);
      this.#janitor.stdin?.write(`-${child.pid}\n`);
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
