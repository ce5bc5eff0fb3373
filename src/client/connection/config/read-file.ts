import { readFile } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { KubeError, type ErrorCode } from '../../../base/errors/index.js';
import { show } from '../../../base/arguments/index.js';
import { decodeText } from '../../../base/formats/index.js';

/** Whether a "path" is really YAML, JSON, a JWT or base64. It is a common slip, and such text holds credentials. */
export function looksLikeContent(path: string): boolean {
  return /\n.|":|eyJ[\w-]{10}|[\w+/=]{200}/.test(path);
}

/** A path as a message shows it. */
export function showPath(path: string): string {
  return looksLikeContent(path) ? "(not shown, as it looks like a file's content rather than its path)" : show(path);
}

/** A file's text, or `undefined` if there is no such file. `role` says what the file is, for a message. */
export async function readIfPresent(path: string, role: string, code: ErrorCode): Promise<string | undefined> {
  try {
    return decodeText(await readFile(path));
  } catch (error) {
    const failure = error as NodeJS.ErrnoException;
    if (failure.code === 'ENOENT') return undefined;
    // Node's own message quotes the path.
    const reason = getSystemErrorMap().get(failure.errno ?? 0)?.[1] ?? failure.code ?? 'unknown error';
    throw unreadable(path, role, code, failure.code === 'EISDIR' ? 'it is a directory' : reason);
  }
}

/** A file's text. */
export async function readText(path: string, role: string, code: ErrorCode): Promise<string> {
  const text = await readIfPresent(path, role, code);
  if (text === undefined) throw unreadable(path, role, code, 'there is no such file');
  return text;
}

function unreadable(path: string, role: string, code: ErrorCode, reason: string): KubeError {
  return new KubeError(code, `Cannot read ${showPath(path)} (${role}): ${reason}. Check its path and permissions`);
}
