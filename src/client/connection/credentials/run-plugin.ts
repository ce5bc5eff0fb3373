import { once } from 'node:events';
import { accessSync, constants } from 'node:fs';
import type { Socket } from 'node:net';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { KubeError } from '../../../base/errors/index.js';
import { show } from '../../../base/arguments/index.js';
import { decodeText, readAtMost } from '../../../base/formats/index.js';
import { abortable, onAbort, Scope } from '../../../base/cancellation/index.js';
import type { Plugin } from '../config/login.js';
import { excerpt, printable } from './excerpt.js';

const OUTPUT_LIMIT_BYTES = 1024 * 1024;

/** One run of a plugin. */
interface Run {
  /** The value of `KUBERNETES_EXEC_INFO`. */
  readonly info: string;
  /** Whether the plugin gets the terminal. */
  readonly interactive: boolean;
  readonly signal: AbortSignal;
}

/** A plugin as messages name it. Its arguments stay out: they may be secret. */
export function pluginName({ command }: Plugin): string {
  return `the credential plugin ${show(command)}`;
}

/** The error for a plugin that has a `problem`, such as `was not found`. */
export function pluginError(plugin: Plugin, problem: string): KubeError {
  return new KubeError('CREDENTIALS', `${pluginName(plugin)} ${problem}`);
}

/**
 * Runs a plugin, and resolves to what it printed. Its prompts go to standard error as they come.
 * It does not keep this process alive, which is up to whoever waits for it, and it is killed when this process exits.
 */
export async function runPlugin(plugin: Plugin, { info, interactive, signal }: Run): Promise<string> {
  using scope = new Scope(signal);
  let complaint = '';
  try {
    // Unlike Node's own spawn, this starts a .cmd or .bat file on Windows.
    const { default: spawn } = await import('cross-spawn');
    scope.signal.throwIfAborted();
    const child = spawn(locate(plugin), plugin.args, {
      env: { ...process.env, ...plugin.env, KUBERNETES_EXEC_INFO: info },
      stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
      windowsHide: !interactive,
    });
    child.stderr?.on('data', (chunk: Buffer) => {
      process.stderr.write(chunk);
      if (complaint.length < OUTPUT_LIMIT_BYTES) complaint += chunk.toString();
    });
    for (const handle of [child, child.stdout, child.stderr]) (handle as Partial<Socket> | null)?.unref?.();
    scope.defer(onExit(scope.abort));
    scope.defer(() => {
      child.kill('SIGKILL');
      child.stdout?.destroy();
    });

    const exit = once(child, 'exit') as Promise<[number | null, string | null]>;
    const [[code, killedBy], output] = await abortable(
      Promise.all([exit, collect(plugin, child.stdout)]),
      scope.signal,
    );
    if (code === 0) return output;
    await nextTurn();
    const said = excerpt(complaint, [...Object.values(plugin.env), ...output.split(/["\s]+/)]);
    const ending = code === null ? `was ended by ${String(killedBy)}` : `failed with exit code ${code}`;
    throw pluginError(plugin, `${ending}${said && ` (${said})`}. Run it yourself to see why, or log in again`);
  } catch (error) {
    throw error instanceof KubeError || signal.aborted ? error : notStarted(plugin, error as NodeJS.ErrnoException);
  }
}

/** Node warns of a leak at the eleventh listener, so the plugins of a whole fleet share one. */
let exiting: AbortController | undefined;

function onExit(callback: () => void): () => void {
  if (!exiting) process.once('exit', () => exiting?.abort());
  exiting ??= new AbortController();
  return onAbort(exiting.signal, callback);
}

async function collect(plugin: Plugin, stdout: Readable | null): Promise<string> {
  const tooLarge = (): KubeError => pluginError(plugin, 'printed more than 1 MiB');
  return stdout ? decodeText(await readAtMost(stdout, OUTPUT_LIMIT_BYTES, tooLarge)) : '';
}

/** kubectl finds a command in its own `PATH`, where Node would look in the one that the plugin is given. */
function locate({ command, env }: Plugin): string {
  if (env.PATH === undefined || isAbsolute(command)) return command;
  const folders = process.env.PATH?.split(delimiter).filter(isAbsolute) ?? [];
  return folders.map((folder) => join(folder, command)).find(isExecutable) ?? command;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** No cause is kept: Node's error lists the arguments. */
function notStarted(plugin: Plugin, { code }: NodeJS.ErrnoException): KubeError {
  if (code !== 'ENOENT') return pluginError(plugin, `could not be started (${String(code)}). Is it executable?`);
  const hint = printable(plugin.installHint ?? "Install it, or correct the user's exec.command").trim();
  return pluginError(plugin, `was not found. ${hint}`);
}
