import type { ErrorCode } from './codes.js';

/** What an error can carry besides its code and message. */
export interface KubeErrorOptions {
  /** The error beneath this one. */
  readonly cause?: unknown;
  /** The object that the error is about, as `namespace/name` or `name`. */
  readonly key?: string;
}

/** The base class of every error that the library throws or reports. */
export class KubeError extends Error {
  override readonly name: string = 'KubeError';
  /** Why it failed. */
  readonly code: ErrorCode;
  /** The object that the error is about, as `namespace/name` or `name`, if it is about one. */
  declare readonly key?: string;

  constructor(code: ErrorCode, message: string, { cause, key }: KubeErrorOptions = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    if (key !== undefined) this.key = key;
  }
}

const PERMANENT: ReadonlySet<ErrorCode> = new Set<ErrorCode>([
  'INVALID_CONFIG',
  'CREDENTIALS',
  'TLS',
  'FRAME_TOO_LARGE',
  'BAD_REQUEST',
  'UNAUTHORIZED',
  'FORBIDDEN',
  'TYPE_MISSING',
  'METHOD_NOT_ALLOWED',
  'INVALID',
  'NOT_WATCHABLE',
]);

/** Whether somebody has to change something before a retry can succeed. */
export function isPermanent(error: KubeError): boolean {
  return PERMANENT.has(error.code);
}

/** Whether `error` is one of the library's, with one of these codes. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): error is KubeError {
  return error instanceof KubeError && codes.includes(error.code);
}

/** The message of anything that can be thrown. */
export function messageOf(thrown: unknown): string {
  try {
    const { message } = Object(thrown) as { message?: unknown };
    return typeof message === 'string' ? message : String(thrown);
  } catch {
    return 'a value that cannot be printed';
  }
}
