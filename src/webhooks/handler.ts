// The way of one request, which admission and conversion share: read the review, decide in time, and answer.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { checkOptions } from '../arguments/index.js';
import { abortable, Scope } from '../cancellation/index.js';
import { channels, traced, type WebhookMessage } from '../diagnostics/index.js';
import { callbackError, KubeError, type ObjectOrigin } from '../errors/index.js';
import { isObject, type JsonObject } from '../formats/index.js';
import { formatDuration } from '../time/index.js';
import { withContext, type WebhookContext } from './context.js';
import { HttpError, pathOf, readBody, respond } from './http.js';
import { stringifyExactly } from './integers.js';
import { WEBHOOK_RULES, withDefaults, type WebhookOptions } from './options.js';

/** A `node:http` listener that answers reviews. Give it to `serveWebhooks`, or mount it in a server of your own. */
export type WebhookHandler = (request: IncomingMessage, response: ServerResponse) => void;

/** What a reviewer is given beside the request. */
export interface ReviewInProgress {
  /** What the user's function is given. */
  readonly context: WebhookContext;
  /** For the error if that function throws. Whoever made the request sees it, so it must not quote a Secret. */
  readonly origin: ObjectOrigin;
  /** Writes what came from the review as JSON. */
  readonly stringify: (value: unknown) => string;
}

/** One kind of review, and how to answer it. An answer is the review's `response`, without the `uid`. */
export interface Reviewer<Request> {
  readonly apiVersion: string;
  readonly kind: string;
  /** Whether a review's `request` has the fields that `answer` relies on. */
  isComplete(request: JsonObject): boolean;
  answer(request: Request, review: ReviewInProgress): Promise<object>;
  /** The answer that refuses the request, because no decision could be made. */
  failure(error: KubeError): object;
}

/** Makes the listener for one kind of review. */
export function handlerFor<Request>(reviewer: Reviewer<Request>, options: WebhookOptions): WebhookHandler {
  checkOptions(options, WEBHOOK_RULES);
  const { clock, report } = withDefaults(options);
  const { apiVersion, kind } = reviewer;

  async function review(body: string, scope: Scope): Promise<string> {
    const request = requestIn(body, reviewer);
    const stringify = (value: unknown): string => stringifyExactly(value, body);
    const toReview = (answer: object): string =>
      stringify({ apiVersion, kind, response: { uid: request.uid, ...answer } });
    try {
      const answer = await withContext(scope, (context, origin) =>
        reviewer.answer(request as Request, { context, origin, stringify }),
      );
      return toReview(answer);
    } catch (thrown) {
      const error = thrown instanceof KubeError ? thrown : callbackError({ role: 'The webhook' }, thrown);
      report(error);
      return toReview(reviewer.failure(error));
    }
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<string | HttpError> {
    using scope = new Scope();
    const limitMs = timeLimitOf(request);
    const webhook = `The webhook at ${pathOf(request)}`;
    const outOfTime = (): KubeError =>
      new KubeError('TIMEOUT', `${webhook} did not decide within ${formatDuration(limitMs)}`);
    scope.deadline(clock, limitMs, outOfTime);
    response.once('close', () =>
      scope.abort(new KubeError('CONNECTION', `${webhook} lost its caller before it decided`)),
    );
    try {
      return await review(await abortable(readBody(request), scope.signal), scope);
    } catch (error) {
      return error instanceof HttpError ? error : new HttpError(408, 'The review did not arrive whole');
    }
  }

  return (request, response) =>
    void traced(
      channels.webhook,
      (): WebhookMessage => ({ path: pathOf(request) }),
      async (message) => {
        respond(response, await serve(request, response));
        if (message) message.statusCode = response.statusCode;
      },
    );
}

/**
 * The API server says how long it waits, as `?timeout=10s`. The refusal must reach it before then, since with
 * `failurePolicy: Ignore` it takes silence for consent.
 */
function timeLimitOf({ url = '' }: IncomingMessage): number {
  const timeoutMs = Number(/[?&]timeout=([1-9]\d?)s(&|$)/.exec(url)?.[1] ?? 10) * 1000;
  return timeoutMs - Math.min(1000, timeoutMs / 4);
}

function requestIn(body: string, reviewer: Reviewer<never>): JsonObject {
  let review: unknown;
  try {
    review = JSON.parse(body);
  } catch {
    // The parser's message quotes the body, which may hold a Secret.
    throw new HttpError(400, 'The body is not JSON');
  }
  if (!isObject(review) || review.apiVersion !== reviewer.apiVersion || review.kind !== reviewer.kind) {
    throw new HttpError(400, `The body must have the kind ${reviewer.kind}, and the apiVersion ${reviewer.apiVersion}`);
  }
  const { request } = review;
  if (isObject(request) && typeof request.uid === 'string' && reviewer.isComplete(request)) return request;
  throw new HttpError(400, `The ${reviewer.kind} has no complete request`);
}
