import { ApiError, type ErrorCode, type StatusCause } from '../../base/errors/index.js';
import { isObject } from '../../base/formats/index.js';
import { keyOf } from '../../objects/resources/index.js';
import { type Access, http } from '../transport/index.js';
import { describeRequest, isAboutSecrets, type ApiRequest } from './request.js';

const CODES: Readonly<Record<number, ErrorCode>> = {
  400: 'BAD_REQUEST',
  401: 'UNAUTHORIZED',
  403: 'FORBIDDEN',
  404: 'NOT_FOUND',
  405: 'METHOD_NOT_ALLOWED',
  409: 'CONFLICT',
  410: 'EXPIRED',
  422: 'INVALID',
  429: 'TOO_MANY_REQUESTS',
};

const ADVICE: Partial<Record<ErrorCode, string>> = {
  UNAUTHORIZED: 'The server does not accept the credentials: log in again, or renew them.',
  FORBIDDEN: 'Check the roles that are bound to this user.',
  TYPE_MISSING: 'Check the group, version and plural, and that the CRD is installed.',
  METHOD_NOT_ALLOWED: 'This resource does not support that verb.',
};

/** Common mistakes in a Secret, by the server's words for them. Its own message cannot be shown. */
const SECRET_HINTS = [
  ['illegal base64', 'the values in data must be base64. Use stringData for text'],
  ['unknown field', 'a field is unknown. Check its spelling'],
  ['field not declared in schema', 'a field is unknown. Check its spelling'],
  ['expected string', 'a value is not text. Put numbers and booleans in quotes'],
] as const;

/** A server that asks for more is taken to be mistaken. */
const LONGEST_RETRY_AFTER_MS = 3_600_000;
const LONGEST_MESSAGE = 4096;

/** How a server said no: in an HTTP status, or in an ERROR event. */
interface RefusalSource {
  /** The Status object, if that is what came. It is never trusted to be well formed. */
  readonly status: unknown;
  readonly statusCode?: number;
  readonly retryAfterMs?: number | undefined;
}

/** The error for a refusal. Its text holds neither the request's credentials nor a Secret's data. */
export function refusalError(request: ApiRequest, access: Access, source: RefusalSource): ApiError {
  const status = isObject(source.status) ? source.status : {};
  const details = isObject(status.details) ? status.details : {};
  const statusCode = source.statusCode ?? (typeof status.code === 'number' ? status.code : 500);
  const clean = (value: unknown): string =>
    withoutMiddle(withoutCredentials(typeof value === 'string' ? value : '', access));

  const reason = clean(status.reason);
  let message = clean(status.message);
  let causes: StatusCause[] = (Array.isArray(details.causes) ? details.causes : [])
    .filter(isObject)
    .map((cause) => ({ reason: clean(cause.reason), field: clean(cause.field), message: clean(cause.message) }));
  const code = codeOf(request, statusCode, reason, message, causes);

  if (mayQuoteSecret(request, code, message)) {
    causes = causes.map(({ reason, field }) => ({ reason, field }));
    const fields = causes.map(({ reason, field }) => `${field ?? ''}: ${reason ?? ''}`).join(', ');
    const hint = SECRET_HINTS.find(([words]) => message.includes(words))?.[1] ?? 'refused';
    message = `${fields || hint} (the server's message is withheld, as it may quote the Secret)`;
  }

  const askedMs = typeof details.retryAfterSeconds === 'number' ? details.retryAfterSeconds * 1000 : 0;
  const retryAfterMs = Math.min(Math.max(askedMs, source.retryAfterMs ?? 0), LONGEST_RETRY_AFTER_MS) || undefined;
  const verdict = `${statusCode} ${reason || (http.STATUS_CODES[statusCode] ?? 'Unknown')}`;
  const advice = adviceFor(code, statusCode, message);
  const text = `Cannot ${describeRequest(request)}: ${message ? `${message} (${verdict})` : verdict}`;
  const key = details.name ? keyIn(request) : undefined;
  return new ApiError(code, advice ? `${text}. ${advice}` : text, { statusCode, reason, causes, retryAfterMs, key });
}

function keyIn({ target }: ApiRequest): string | undefined {
  return typeof target === 'object' && target.name ? keyOf({ ...target, name: target.name }) : undefined;
}

function adviceFor(code: ErrorCode, statusCode: number, message: string): string | undefined {
  if (statusCode >= 300 && statusCode < 400) return 'Redirects are not followed.';
  if (code === 'CONFLICT' && message.startsWith('Apply failed')) return 'Apply with force to take these fields over.';
  if (message.includes('failed to create typed patch object'))
    return 'The mistake is in the object: check the spelling of that field, and put text such as "80" in quotes.';
  // Quotas, admission and a namespace that is being deleted answer 403 too, and no role cures those.
  const isAboutRoles = message === '' || /\bUser "/.test(message);
  return code === 'FORBIDDEN' && !isAboutRoles ? undefined : ADVICE[code];
}

function codeOf(
  { verb }: ApiRequest,
  statusCode: number,
  reason: string,
  message: string,
  causes: readonly StatusCause[],
): ErrorCode {
  if (statusCode === 404 && (verb === 'list' || verb === 'watch')) return 'TYPE_MISSING';
  if (statusCode === 409 && reason === 'AlreadyExists') return 'ALREADY_EXISTS';
  // Old servers give no typed cause for a version that is ahead of theirs.
  const tooLarge = causes.some((cause) => cause.reason === 'ResourceVersionTooLarge');
  if (tooLarge || /too large resource version/i.test(message)) return 'REWOUND';
  return CODES[statusCode] ?? (statusCode >= 500 ? 'SERVER_ERROR' : 'REFUSED');
}

/** Validation, patching and admission echo what they were given. These refusals come before any of that. */
function mayQuoteSecret(request: ApiRequest, code: ErrorCode, message: string): boolean {
  if (!isAboutSecrets(request) || !request.body) return false;
  if (code === 'FORBIDDEN') return !/^secrets( "[^"]*")? is forbidden: User "/.test(message);
  return !['UNAUTHORIZED', 'NOT_FOUND', 'ALREADY_EXISTS', 'CONFLICT', 'TOO_MANY_REQUESTS'].includes(code);
}

/** Some proxies repeat the request's headers in their refusal. */
function withoutCredentials(text: string, { headers }: Access): string {
  const credential = String(headers.authorization ?? '').replace(/^\w+ +/, '');
  return credential ? text.replaceAll(credential, '[redacted]') : text;
}

/** The server quotes a refused value whole, such as a pod template, and says only after it what is wrong. */
function withoutMiddle(text: string): string {
  const half = LONGEST_MESSAGE / 2;
  return text.length > LONGEST_MESSAGE ? `${text.slice(0, half - 1)}…${text.slice(-half)}` : text;
}
