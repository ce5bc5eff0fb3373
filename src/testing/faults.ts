import { checkArgument, checkOptions, is, oneOf, type Rule } from '../base/arguments/index.js';
import type { Resource } from '../objects/resources/index.js';
import type { TestRequest, TestVerb } from './api/request.js';
import { Failure } from './api/status.js';

/** Which requests are meant. What is left out matches all. */
export interface RequestFilter {
  readonly verb?: TestVerb | undefined;
  /** A resource such as `Pods`, or its plural. */
  readonly resource?: Resource | string | undefined;
}

/** Which requests fail, and how. */
export interface FailOptions extends RequestFilter {
  /** How many. Default: 1. `Infinity` lasts until `heal()`. */
  readonly times?: number | undefined;
  /** Sent as `Retry-After`, rounded up to seconds. */
  readonly retryAfterMs?: number | undefined;
  /** The message of the Status. */
  readonly message?: string | undefined;
}

const FILTER_RULES: Readonly<Record<keyof RequestFilter, Rule>> = {
  verb: oneOf('get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'),
  resource: {
    expected: 'a resource such as Pods, or its plural',
    test: (value) => typeof value === 'string' || typeof (value as Partial<Resource> | null)?.plural === 'string',
  },
};
const FAIL_RULES: Readonly<Record<keyof FailOptions, Rule>> = {
  ...FILTER_RULES,
  times: {
    expected: 'a whole number above 0, or Infinity',
    test: (value) => value === Infinity || is.count.test(value),
  },
  retryAfterMs: is.duration,
  message: is.string,
};
const isFailureCode: Rule = {
  expected: 'an HTTP status from 400 to 599',
  test: (value) => Number.isInteger(value) && (value as number) >= 400 && (value as number) < 600,
};

function matches(request: TestRequest, { verb = request.verb, resource = request.resource }: RequestFilter): boolean {
  if (verb !== request.verb) return false;
  if (typeof resource !== 'object') return resource === request.resource;
  return resource.plural === request.resource && resource.apiVersion === request.apiVersion;
}

/** The log of requests, and the faults that are waiting for one. */
export class Faults {
  readonly #log: TestRequest[] = [];
  #failures: { readonly filter: RequestFilter; readonly failure: Failure; left: number }[] = [];
  #corruptions: RequestFilter[] = [];

  requests(filter: RequestFilter): TestRequest[] {
    checkOptions(filter, FILTER_RULES);
    return this.#log.filter((request) => matches(request, filter));
  }

  failNext(statusCode: number, options: FailOptions): void {
    checkArgument('statusCode', statusCode, isFailureCode);
    checkOptions(options, FAIL_RULES);
    const { times = 1, retryAfterMs, message = 'the test server was told to fail this request', ...filter } = options;
    const details = retryAfterMs === undefined ? undefined : { retryAfterSeconds: Math.ceil(retryAfterMs / 1000) };
    this.#failures.push({ filter, failure: new Failure(statusCode, message, details), left: times });
  }

  corruptNextFrame(filter: Pick<RequestFilter, 'resource'>): void {
    checkOptions(filter, { resource: FILTER_RULES.resource });
    this.#corruptions.push({ ...filter });
  }

  clear(): void {
    this.#failures = [];
    this.#corruptions = [];
  }

  admit(request: TestRequest): void {
    this.#log.push(request);
    const due = this.#failures.find(({ filter, left }) => left > 0 && matches(request, filter));
    if (!due) return;
    due.left--;
    throw due.failure;
  }

  garble(request: TestRequest, frame: string): string {
    const index = this.#corruptions.findIndex((filter) => matches(request, filter));
    if (index < 0) return frame;
    this.#corruptions.splice(index, 1);
    return frame.slice(0, frame.length / 2);
  }
}
