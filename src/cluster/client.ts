import { channels, traced, type RequestMessage } from '../diagnostics/index.js';
import { hasCode, KubeError, type ApiError } from '../errors/index.js';
import { isObject, type JsonObject } from '../formats/index.js';
import type { Activity } from './activity.js';
import { decoderFor, type Decoded, type Decoder } from '../codec/index.js';
import {
  refusedCertificate,
  type Access,
  type Endpoint,
  type HttpRequest,
  type HttpResponse,
  ConnectionPool,
} from '../transport/index.js';
import { Exchange } from './exchange.js';
import { Negotiation, type Decoders, type NegotiationContext } from './negotiation.js';
import { refusalError } from './refusal.js';
import { describeRequest, isAboutSecrets, METHODS, pathOf, requestMessage, type ApiRequest } from './request.js';

/** A watch that the server has accepted. Disposing of it closes it. */
export interface OpenWatch extends Disposable {
  /** The decoded frames, until the server ends the watch. */
  readonly frames: AsyncIterable<Decoded>;
  /** The error for the Status in an ERROR event. */
  refusal(status: unknown): ApiError;
}

/** What the client needs of its cluster. */
export interface ClientContext extends NegotiationContext {
  readonly server: string;
  readonly signal: AbortSignal;
  readonly activity: Activity;
}

/** A response with a status of success. */
interface Answer {
  readonly response: HttpResponse;
  readonly access: Access;
  readonly decoders: Decoders;
}

/** Sends requests as the configured user, and decodes the answers. It tries again only with fresh credentials. */
export class Client {
  readonly #endpoint: Endpoint;
  readonly #context: ClientContext;
  readonly #pool: ConnectionPool;
  /** How caches are to read from this server. */
  readonly negotiation: Negotiation;

  constructor(endpoint: Endpoint, context: ClientContext, shareWith?: Client) {
    this.#endpoint = endpoint;
    this.#context = context;
    this.#pool = shareWith ? shareWith.#pool : new ConnectionPool(endpoint.server, context.clock);
    this.negotiation = new Negotiation(context, (request, signal) => this.object(request, signal));
  }

  /** Whether a watch may end cleanly although its server has lost etcd, as `/livez` is out of reach. */
  get lacksHealthChecks(): boolean {
    return this.#pool.lacksHealthChecks;
  }

  /** Sends a request whose answer is one object. */
  object(request: ApiRequest, signal: AbortSignal | undefined): Promise<JsonObject> {
    return this.call(request, signal, async (body, decoder) => {
      const value = await decoder.value(body);
      if (isObject(value)) return value;
      throw new KubeError('PROTOCOL', 'the answer is not an object');
    });
  }

  /** Sends a request whose answer is a list. Hands over its items as they arrive, and resolves to its metadata. */
  list(request: ApiRequest, signal: AbortSignal | undefined, onItem: (item: Decoded) => void): Promise<JsonObject> {
    return this.call(request, signal, async (body, decoder) => {
      const list = await decoder.list(body, onItem, request);
      // Taking anything else for an empty list would empty a cache.
      if (!isList(list)) throw new KubeError('PROTOCOL', 'the answer is not a list');
      return isObject(list.metadata) ? list.metadata : {};
    });
  }

  /** Opens a watch, and resolves when the server has accepted it. */
  async watch(request: ApiRequest, signal: AbortSignal | undefined): Promise<OpenWatch> {
    const exchange = new Exchange(request, this.#context.clock, signal, this.#context.signal);
    try {
      const answer = await this.#send(exchange);
      return {
        frames: this.#frames(exchange, answer),
        refusal: (status) => refusalError(request, answer.access, { status }),
        [Symbol.dispose]: () => exchange[Symbol.dispose](),
      };
    } catch (error) {
      using _ended = exchange;
      throw this.#explain(exchange, error);
    }
  }

  /** Closes every connection. */
  close(): Promise<void> {
    return this.#pool.close();
  }

  async *#frames(exchange: Exchange, answer: Answer): AsyncGenerator<Decoded> {
    try {
      yield* decoderOf(answer).events(exchange.read(answer.response), exchange.request);
    } catch (error) {
      throw this.#explain(exchange, error, answer);
    }
  }

  /** Sends a request, and hands the body of its answer to `decode`. */
  async call<T>(
    request: ApiRequest,
    signal: AbortSignal | undefined,
    decode: (body: AsyncIterable<Buffer>, decoder: Decoder) => Promise<T>,
  ): Promise<T> {
    using exchange = new Exchange(request, this.#context.clock, signal, this.#context.signal);
    let answer: Answer | undefined;
    try {
      answer = await this.#send(exchange);
      return await decode(exchange.read(answer.response), decoderOf(answer));
    } catch (error) {
      throw this.#explain(exchange, error, answer);
    }
  }

  #explain(exchange: Exchange, thrown: unknown, answer?: Answer): unknown {
    // What swallowed one request, a NAT or a wedged proxy, has most likely got the other connections too.
    if (exchange.stalled) this.#pool.retireAll();
    const error = exchange.explain(thrown);
    return answer ? this.negotiation.afterFailure(exchange.request, answer.decoders, error) : error;
  }

  async #send(exchange: Exchange): Promise<Answer> {
    exchange.signal.throwIfAborted();
    const decoders = await this.negotiation.decodersFor(exchange.request, exchange.signal);
    const access = await this.#endpoint.access(exchange.signal);
    try {
      return await this.#sendAs(access, decoders, exchange);
    } catch (error) {
      if (!hasCode(error, 'UNAUTHORIZED', 'TLS')) throw error;
      const fresh = await this.#endpoint.refresh(access, exchange.signal, error);
      if (!fresh) throw error;
      return this.#sendAs(fresh, decoders, exchange);
    }
  }

  #sendAs(access: Access, decoders: Decoders, exchange: Exchange): Promise<Answer> {
    const describe = (): RequestMessage => requestMessage(exchange.request, this.#context.server);
    return traced(channels.request, describe, (message) => this.#roundTrip(access, decoders, exchange, message));
  }

  async #roundTrip(access: Access, decoders: Decoders, exchange: Exchange, message?: RequestMessage): Promise<Answer> {
    const { request } = exchange;
    const { clock, activity, logger } = this.#context;
    const httpRequest = this.#toHttp(request, access, decoders);
    const startedAt = clock.now();
    let response: HttpResponse | undefined;
    try {
      response = await exchange.answer(this.#pool.send(httpRequest, access.dial, exchange.signal));
    } catch (error) {
      // Under TLS 1.3 a server refuses a client certificate only after the handshake.
      throw refusedCertificate(error) ?? error;
    } finally {
      const durationMs = clock.now() - startedAt;
      activity.emit('response', { method: httpRequest.method, statusCode: response?.statusCode, durationMs });
    }

    const { statusCode, headers } = response;
    if (message) message.statusCode = statusCode;
    // Such as for a field that the server does not know, or an API that is going away.
    if (headers.warning && !isAboutSecrets(request))
      logger.warn({ request: describeRequest(request) }, headers.warning);
    const answer = { response, access, decoders };
    if (statusCode >= 200 && statusCode < 300) return answer;
    // A proxy's error page is no Status, and the HTTP status says enough without it.
    const status = await decoderOf(answer)
      .value(exchange.read(response))
      .catch(() => undefined);
    const retryAfterMs = parseRetryAfter(headers['retry-after'], clock.date());
    throw refusalError(request, access, { status, statusCode, retryAfterMs });
  }

  #toHttp(request: ApiRequest, access: Access, decoders: Decoders): HttpRequest {
    const { verb, body } = request;
    return {
      method: METHODS[verb],
      path: this.#endpoint.server.pathname.replace(/\/$/, '') + pathOf(request),
      headers: {
        // The server also derives the default field manager from this.
        'user-agent': 'kube-informers',
        accept: request.accept ?? acceptHeader(request, decoders),
        ...(this.#endpoint.compression && { 'accept-encoding': 'gzip' }),
        ...(body && { 'content-type': body.type, 'content-length': String(Buffer.byteLength(body.text)) }),
        ...access.headers,
      },
      body: body?.text,
      isWatch: verb === 'watch',
    };
  }
}

function decoderOf({ decoders, response }: Answer): Decoder {
  return decoderFor(decoders, response.headers['content-type']);
}

function acceptHeader({ verb, metadataOnly }: ApiRequest, decoders: Decoders): string {
  const types = decoders.map(({ mediaType }) => mediaType).reverse();
  const partial = `;as=PartialObjectMetadata${verb === 'list' ? 'List' : ''};g=meta.k8s.io;v=v1`;
  return [...(metadataOnly ? types.map((type) => type + partial) : []), ...types].join();
}

function isList(value: unknown): value is JsonObject {
  if (!isObject(value)) return false;
  if (Array.isArray(value.items)) return value.items.length === 0;
  return value.items == null && typeof value.kind === 'string' && value.kind.endsWith('List');
}

/** The header holds seconds or a date. */
function parseRetryAfter(header: string | undefined, now: Date): number | undefined {
  if (header === undefined) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - now.getTime() : Number(header) * 1000;
  return ms > 0 ? ms : undefined;
}
