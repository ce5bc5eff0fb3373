import type { ErrorCode } from './codes.js';
import { KubeError } from './kube-error.js';

/** One of the reasons that a server gives for a refusal, such as an invalid field. */
export interface StatusCause {
  readonly reason?: string;
  readonly message?: string;
  readonly field?: string;
}

/** The server's answer where there is no object to return: a refusal, or the result of some deletions. */
export interface Status {
  readonly apiVersion: 'v1';
  readonly kind: 'Status';
  readonly status?: 'Success' | 'Failure';
  readonly code?: number;
  readonly reason?: string;
  readonly message?: string;
  readonly details?: {
    readonly name?: string;
    readonly group?: string;
    readonly kind?: string;
    readonly uid?: string;
    readonly causes?: readonly StatusCause[];
    readonly retryAfterSeconds?: number;
  };
}

/** The server refused a request. */
export class ApiError extends KubeError {
  override readonly name: string = 'ApiError';
  /** The HTTP status, or the code of an ERROR event. */
  readonly statusCode: number;
  /** The server's one-word reason, such as `Forbidden`. Empty if it gave none. */
  readonly reason: string;
  /** The server's details, such as each invalid field. */
  readonly causes: readonly StatusCause[];
  /** How long the server asked the client to wait. */
  readonly retryAfterMs: number | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    refusal: Pick<ApiError, 'statusCode' | 'reason' | 'causes' | 'retryAfterMs' | 'key'>,
  ) {
    super(code, message, refusal);
    this.statusCode = refusal.statusCode;
    this.reason = refusal.reason;
    this.causes = refusal.causes;
    this.retryAfterMs = refusal.retryAfterMs;
  }
}
