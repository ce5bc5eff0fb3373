import type { Status, StatusCause } from '../../base/errors/index.js';
import { resourceName, type Resource } from '../../objects/resources/index.js';

const REASONS: Readonly<Record<number, string>> = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'MethodNotAllowed',
  406: 'NotAcceptable',
  409: 'Conflict',
  410: 'Expired',
  413: 'RequestEntityTooLarge',
  415: 'UnsupportedMediaType',
  422: 'Invalid',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
  504: 'Timeout',
};

/** Thrown wherever a request is refused, and sent as a Status. */
export class Failure extends Error {
  readonly status: Status & { readonly code: number };

  constructor(code: number, message: string, details?: Status['details'], reason = REASONS[code]) {
    super(message);
    const status = { status: 'Failure', message, reason, details, code } as const;
    this.status = Object.assign({ kind: 'Status', apiVersion: 'v1', metadata: {} } as const, status);
  }
}

/** How a Status names the object that it is about. */
export function detailsOf({ group, plural }: Resource, name: string): Status['details'] {
  return { name, group: group || undefined, kind: plural };
}

/** For what a real server does and this one does not. It is a 400, so that no client retries it. */
export function unimplemented(feature: string): Failure {
  return new Failure(400, `The test server does not implement ${feature}. Test this against a real API server`);
}

/** For a path that leads nowhere. */
export function noSuchPath(): Failure {
  return new Failure(404, 'the server could not find the requested resource');
}

/** For an object that is not there. */
export function notFound(resource: Resource, name: string): Failure {
  return new Failure(404, `${resourceName(resource)} "${name}" not found`, detailsOf(resource, name));
}

/** For a name that is taken. */
export function alreadyExists(resource: Resource, name: string): Failure {
  const message = `${resourceName(resource)} "${name}" already exists`;
  return new Failure(409, message, detailsOf(resource, name), 'AlreadyExists');
}

/** For a write that was meant for another state of the object. */
export function conflict(resource: Resource, name: string, problem: string): Failure {
  const message = `Operation cannot be fulfilled on ${resourceName(resource)} "${name}": ${problem}`;
  return new Failure(409, message, detailsOf(resource, name));
}

/** For a write that the object's own state, or its namespace's, rules out. */
export function forbidden(resource: Resource, name: string, problem: string, causes?: StatusCause[]): Failure {
  const message = `${resourceName(resource)} "${name}" is forbidden: ${problem}`;
  return new Failure(403, message, { ...detailsOf(resource, name), causes });
}

const CAUSE_TYPES = {
  Invalid: 'Invalid value',
  TypeInvalid: 'Invalid value',
  Required: 'Required value',
  Forbidden: 'Forbidden',
  NotSupported: 'Unsupported value',
  Duplicate: 'Duplicate value',
  TooLong: 'Too long',
  TooMany: 'Too many',
};

/** One reason for which validation refuses a field. */
export interface FieldProblem {
  readonly type: keyof typeof CAUSE_TYPES;
  readonly field: string;
  readonly problem?: string;
}

/** An object, or a request's options. */
interface Subject {
  readonly group?: string;
  readonly kind: string;
  readonly name?: string;
}

/** For a field that validation refuses. */
export function invalid(subject: Subject, field: string, type: FieldProblem['type'], problem: string): Failure {
  return invalidFields(subject, [{ type, field, problem }]);
}

/** For all the fields that validation refuses. */
export function invalidFields(subject: Subject, found: readonly FieldProblem[]): Failure {
  const causes = found.map(({ type, field, problem }) => ({
    reason: `FieldValue${type}`,
    message: [CAUSE_TYPES[type], problem].filter(Boolean).join(': '),
    field,
  }));
  const list = causes.map(({ field, message }) => `${field}: ${message}`).join(', ');
  const kind = [subject.kind, subject.group].filter(Boolean).join('.');
  const message = `${kind} "${subject.name ?? ''}" is invalid: ${causes.length > 1 ? `[${list}]` : list}`;
  return new Failure(422, message, { ...subject, causes });
}

/** For a version whose history has been compacted. */
export function expired(version: number, oldest: number): Failure {
  return new Failure(410, `too old resource version: ${version} (${oldest})`);
}

/** For a version that the server has not reached. */
export function tooLarge(version: number, current: number): Failure {
  return new Failure(504, `Timeout: Too large resource version: ${version}, current: ${current}`, {
    causes: [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }],
    retryAfterSeconds: 1,
  });
}
