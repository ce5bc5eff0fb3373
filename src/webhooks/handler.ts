// The way of one request, which admission and conversion share: read the review, decide in time, and answer.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { checkOptions, oneOf } from '../base/arguments/index.js';
import { abortable, Scope } from '../base/cancellation/index.js';
import { channels, traced, type WebhookMessage } from '../base/diagnostics/index.js';
import { callbackError, KubeError, type ObjectOrigin } from '../base/errors/index.js';
import { isObject, parseExactly, stringifyExactly, type JsonObject } from '../base/formats/index.js';
import { formatDuration } from '../base/time/index.js';
import { withContext, type WebhookContext } from './context.js';
import { HttpError, pathOf, readBody, respond, type Body } from './http.js';
import { WEBHOOK_RULES, withDefaults, type WebhookOptions } from './options.js';

/** A `node:http` listener that answers reviews. Give it to `serveWebhooks`, or mount it in a server of your own. */
export type WebhookHandler = (request: IncomingMessage, response: ServerResponse) => void;

/** One kind of review, and how to answer it. An answer is the review's `response`, without the `uid`. */
interface Reviewer<Request> {
  readonly group: string;
  readonly kind: string;
  /** A larger review is refused without being read. */
  readonly maxBytes: number;
  /** Whether a review's `request` has the fields that `answer` relies on. */
  isComplete(request: JsonObject): boolean;
  /** `origin` is for the error if the user's function throws. Whoever made the request sees that, so it quotes no Secret. */
  answer(request: Request, context: WebhookContext, origin: ObjectOrigin): Promise<object>;
  /** The answer that refuses the request, because no decision could be made. */
  failure(error: KubeError): object;
}

/** Makes the listener for one kind of review. */
export function handlerFor<Request>(reviewer: Reviewer<Request>, options: WebhookOptions): WebhookHandler {
  checkOptions(options, WEBHOOK_RULES);
  const { clock, report } = withDefaults(options);
  const { kind, maxBytes } = reviewer;

  async function review(body: Body, scope: Scope): Promise<string> {
    const { apiVersion, request } = parseReview(body, reviewer);
    const toReview = (answer: object): string =>
      stringifyExactly({ apiVersion, kind, response: { uid: request.uid, ...answer } });
    // From here on, every failure is a refusal. An HTTP error would count as consent under `failurePolicy: Ignore`.
    try {
      if (!body.isWhole) throw new KubeError('FRAME_TOO_LARGE', `The ${kind} is larger than ${maxBytes} bytes`);
      if (!reviewer.isComplete(request)) throw new KubeError('PROTOCOL', `The ${kind} has no complete request`);
      const answer = await withContext(scope, (context, origin) =>
        reviewer.answer(request as Request, context, origin),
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
      return await review(await abortable(readBody(request, reviewer.maxBytes), scope.signal), scope);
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

/** Throws unless the body has what an answer needs. Of a review that is too large, only that much is read. */
function parseReview(
  { text, isWhole }: Body,
  { group, kind }: Reviewer<never>,
): { apiVersion: unknown; request: JsonObject } {
  // The API server writes the kind, the apiVersion and the request's uid before all else.
  const [beginning] = isWhole ? [] : (/^.*?"request":\{"uid":"[\w-]+"/.exec(text) ?? []);
  if (!isWhole && !beginning) throw new HttpError(413, 'The body is too large');
  let review: unknown;
  try {
    review = parseExactly(beginning ? `${beginning}}}` : text);
  } catch {
    // The parser's message quotes the body, which may hold a Secret.
    throw new HttpError(400, 'The body is not JSON');
  }
  // The two versions have the same fields.
  const isVersion = oneOf(`${group}/v1`, `${group}/v1beta1`);
  if (!isObject(review) || !isVersion.test(review.apiVersion) || review.kind !== kind) {
    throw new HttpError(400, `The body must have the kind ${kind}, and the apiVersion ${group}/v1`);
  }
  const { apiVersion, request } = review;
  if (isObject(request) && typeof request.uid === 'string') return { apiVersion, request };
  throw new HttpError(400, `The ${kind} has no request with a uid`);
}
