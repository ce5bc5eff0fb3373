import { channels, traced, type RequestMessage } from '../diagnostics/index.js';
import { hasCode, KubeError, type ApiError } from '../errors/index.js';
import { isObject, type JsonObject } from '../formats/index.js';
import type { Clock } from '../time/index.js';
import type { Activity } from './activity.js';
import { decoderFor, jsonDecoder, type Decoded, type Decoder } from '../codec/index.js';
import {
  refusedCertificate,
  type Access,
  type Endpoint,
  type HttpRequest,
  type HttpResponse,
  ConnectionPool,
} from '../transport/index.js';
import { Exchange } from './exchange.js';
import type { Logger } from './logger.js';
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
export interface ClientContext {
  readonly server: string;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  readonly activity: Activity;
  readonly logger: Logger;
}

/** Sends requests as the configured user, and decodes the answers. It tries again only with fresh credentials. */
export class Client {
  readonly #endpoint: Endpoint;
  readonly #decoders: readonly [Decoder, ...Decoder[]];
  readonly #context: ClientContext;
  readonly #pool: ConnectionPool;

  constructor(endpoint: Endpoint, maxFrameBytes: number, context: ClientContext, shareWith?: Client) {
    this.#endpoint = endpoint;
    this.#decoders = [jsonDecoder(maxFrameBytes)];
    this.#context = context;
    this.#pool = shareWith ? shareWith.#pool : new ConnectionPool(endpoint.server, context.clock);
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
      const { response, access } = await this.#send(request, exchange);
      return {
        frames: this.#frames(request, exchange, response),
        refusal: (status) => refusalError(request, access, { status }),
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

  async *#frames(request: ApiRequest, exchange: Exchange, response: HttpResponse): AsyncGenerator<Decoded> {
    try {
      yield* this.#decoderOf(response).events(exchange.read(response), request);
    } catch (error) {
      throw this.#explain(exchange, error);
    }
  }

  /** Sends a request, and hands the body of its answer to `decode`. */
  async call<T>(
    request: ApiRequest,
    signal: AbortSignal | undefined,
    decode: (body: AsyncIterable<Buffer>, decoder: Decoder) => Promise<T>,
  ): Promise<T> {
    using exchange = new Exchange(request, this.#context.clock, signal, this.#context.signal);
    try {
      const { response } = await this.#send(request, exchange);
      return await decode(exchange.read(response), this.#decoderOf(response));
    } catch (error) {
      throw this.#explain(exchange, error);
    }
  }

  #decoderOf({ headers }: HttpResponse): Decoder {
    return decoderFor(this.#decoders, headers['content-type']);
  }

  #explain(exchange: Exchange, error: unknown): unknown {
    // What swallowed one request, a NAT or a wedged proxy, has most likely got the other connections too.
    if (exchange.stalled) this.#pool.retireAll();
    return exchange.explain(error);
  }

  async #send(request: ApiRequest, exchange: Exchange): Promise<{ response: HttpResponse; access: Access }> {
    exchange.signal.throwIfAborted();
    const access = await this.#endpoint.access(exchange.signal);
    try {
      return { response: await this.#sendAs(access, request, exchange), access };
    } catch (error) {
      if (!hasCode(error, 'UNAUTHORIZED', 'TLS')) throw error;
      const fresh = await this.#endpoint.refresh(access, exchange.signal, error);
      if (!fresh) throw error;
      return { response: await this.#sendAs(fresh, request, exchange), access: fresh };
    }
  }

  #sendAs(access: Access, request: ApiRequest, exchange: Exchange): Promise<HttpResponse> {
    const describe = (): RequestMessage => requestMessage(request, this.#context.server);
    return traced(channels.request, describe, (message) => this.#roundTrip(access, request, exchange, message));
  }

  async #roundTrip(
    access: Access,
    request: ApiRequest,
    exchange: Exchange,
    message?: RequestMessage,
  ): Promise<HttpResponse> {
    const { clock, activity, logger } = this.#context;
    const httpRequest = this.#toHttp(request, access);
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
    if (statusCode >= 200 && statusCode < 300) return response;
    // A proxy's error page is no Status, and the HTTP status says enough without it.
    const status = await this.#decoderOf(response)
      .value(exchange.read(response))
      .catch(() => undefined);
    const retryAfterMs = parseRetryAfter(headers['retry-after'], clock.date());
    throw refusalError(request, access, { status, statusCode, retryAfterMs });
  }

  #toHttp(request: ApiRequest, access: Access): HttpRequest {
    const { verb, body, metadataOnly } = request;
    const [{ mediaType }] = this.#decoders;
    const partial = `${mediaType};as=PartialObjectMetadata${verb === 'list' ? 'List' : ''};g=meta.k8s.io;v=v1`;
    return {
      method: METHODS[verb],
      path: this.#endpoint.server.pathname.replace(/\/$/, '') + pathOf(request),
      headers: {
        // The server also derives the default field manager from this.
        'user-agent': 'kube-informers',
        accept: request.accept ?? (metadataOnly ? `${partial},${mediaType}` : mediaType),
        ...(this.#endpoint.compression && { 'accept-encoding': 'gzip' }),
        ...(body && { 'content-type': body.type, 'content-length': String(Buffer.byteLength(body.text)) }),
        ...access.headers,
      },
      body: body?.text,
      isWatch: verb === 'watch',
    };
  }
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
