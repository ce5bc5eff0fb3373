import { channels, traced, type RequestMessage, type Telemetry } from '../../base/diagnostics/index.js';
import { hasCode, KubeError, type ApiError } from '../../base/errors/index.js';
import { isObject, type JsonObject } from '../../base/formats/index.js';
import { BinaryAnswer, decoderFor, type Decoded, type Decoder } from '../codec/index.js';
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
import { METHODS, pathOf, requestMessage, type ApiRequest } from './request.js';
import { showWarnings } from './server-warnings.js';
import { contextFor, noteSecrets } from './write-context.js';

/** The events of a watch that the server has accepted, until the server ends it. Disposing of it closes it. */
export interface OpenWatch<Event> extends AsyncIterable<Event>, Disposable {}

/** Makes an event of a decoded frame. `refusal` gives the error for the Status in an ERROR event. */
export type ToEvent<Event> = (frame: Decoded, refusal: (status: unknown) => ApiError) => Event;

/** What the client needs of its cluster. */
export interface ClientContext extends NegotiationContext {
  readonly server: string;
  readonly signal: AbortSignal;
  readonly telemetry: Telemetry;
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
  readonly #pathPrefix: string;
  /** How caches are to read from this server. */
  readonly negotiation: Negotiation;
  /** The `Date` header of the last success, and when that came. */
  #lastDate = { header: '', at: 0 };

  constructor(endpoint: Endpoint, context: ClientContext, shareWith?: Client) {
    this.#endpoint = endpoint;
    this.#context = context;
    this.#pool = shareWith ? shareWith.#pool : new ConnectionPool(endpoint.server, context.clock);
    this.#pathPrefix = endpoint.server.pathname.replace(/\/$/, '');
    this.negotiation = new Negotiation(context, (request, signal) => this.object(request, signal));
  }

  /** Whether a watch may end cleanly although its server has lost etcd, as `/livez` is out of reach. */
  get lacksHealthChecks(): boolean {
    return this.#pool.lacksHealthChecks;
  }

  /** The time on the server's own clock, which may be a second later. NaN if no answer has told it. */
  serverTime(): number {
    return Date.parse(this.#lastDate.header) + this.#context.clock.now() - this.#lastDate.at;
  }

  /** Sends a request whose answer is one object. */
  object(request: ApiRequest, signal: AbortSignal | undefined): Promise<JsonObject> {
    return this.#exchange(request, signal, async (exchange, answer) => {
      const value = await this.#valueOf(exchange, answer);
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
  async watch<Event>(
    request: ApiRequest,
    signal: AbortSignal | undefined,
    toEvent: ToEvent<Event>,
  ): Promise<OpenWatch<Event>> {
    const exchange = new Exchange(request, this.#context.clock, signal, this.#context.signal);
    try {
      const answer = await this.#send(exchange);
      return {
        [Symbol.asyncIterator]: () => this.#events(exchange, answer, toEvent),
        [Symbol.dispose]: () => exchange[Symbol.dispose](),
      };
    } catch (error) {
      using _ended = exchange;
      throw this.#explain(exchange, error);
    }
  }

  /** Resolves when there are credentials to send a request with. */
  async untilLoggedIn(signal: AbortSignal): Promise<void> {
    await this.#endpoint.access(signal);
  }

  /** Closes every connection. */
  close(): Promise<void> {
    return this.#pool.close();
  }

  async *#events<Event>(exchange: Exchange, answer: Answer, toEvent: ToEvent<Event>): AsyncGenerator<Event> {
    const refusal = (status: unknown): ApiError => refusalError(exchange.request, answer.access, { status });
    try {
      for await (const frame of decoderOf(answer).events(exchange.read(answer.response), exchange.request)) {
        // One chunk holds many events, and none may follow an abort.
        exchange.throwIfEnded();
        yield toEvent(frame, refusal);
      }
    } catch (error) {
      throw this.#explain(exchange, error, answer);
    }
  }

  /** Sends a request, and hands the body of its answer to `decode`. */
  call<T>(
    request: ApiRequest,
    signal: AbortSignal | undefined,
    decode: (body: AsyncIterable<Buffer>, decoder: Decoder) => Promise<T>,
  ): Promise<T> {
    return this.#exchange(request, signal, (exchange, answer) =>
      decode(exchange.read(answer.response), decoderOf(answer)),
    );
  }

  async #exchange<T>(
    request: ApiRequest,
    signal: AbortSignal | undefined,
    read: (exchange: Exchange, answer: Answer) => Promise<T>,
  ): Promise<T> {
    using exchange = new Exchange(
      request,
      this.#context.clock,
      signal,
      this.#context.signal,
      contextFor(request)?.term?.signal,
    );
    let answer: Answer | undefined;
    try {
      answer = await this.#send(exchange);
      return await read(exchange, answer);
    } catch (error) {
      throw this.#explain(exchange, error, answer);
    }
  }

  async #valueOf(exchange: Exchange, answer: Answer): Promise<unknown> {
    return decoderOf(answer).value(await exchange.readWhole(answer.response, this.#context.maxFrameBytes));
  }

  #explain(exchange: Exchange, thrown: unknown, answer?: Answer): unknown {
    // What swallowed one request, a NAT or a wedged proxy, has most likely got the other connections too.
    if (exchange.stalled) this.#pool.retireAll();
    const error = exchange.explain(thrown);
    return answer && isProtobuf(answer, thrown) ? this.negotiation.afterFailure(exchange.request, error) : error;
  }

  async #send(exchange: Exchange): Promise<Answer> {
    exchange.throwIfEnded();
    const { negotiation } = this;
    const { request } = exchange;
    const decoders = request.mayFreeze ? await negotiation.decodersFor(request, exchange.signal) : negotiation.json;
    const access = this.#endpoint.currentAccess ?? (await this.#endpoint.access(exchange.signal));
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
    const { clock, telemetry, logger } = this.#context;
    const httpRequest = this.#toHttp(request, access, decoders);
    const rules = contextFor(request);
    rules?.term?.check();
    rules?.check?.();
    noteSecrets(request);
    const startedAt = clock.now();
    let response: HttpResponse | undefined;
    try {
      response = await exchange.answer(this.#pool.send(httpRequest, access.dial, exchange));
    } catch (error) {
      // Under TLS 1.3 a server refuses a client certificate only after the handshake.
      throw refusedCertificate(error) ?? error;
    } finally {
      telemetry.emit('response', httpRequest.method, response?.statusCode, clock.now() - startedAt);
    }

    const { statusCode, headers } = response;
    if (message) message.statusCode = statusCode;
    if (headers.warning) showWarnings(headers.warning, request, logger);
    const answer = { response, access, decoders };
    if (statusCode >= 200 && statusCode < 300) {
      this.#lastDate = { header: headers.date ?? '', at: clock.now() };
      return answer;
    }
    // A proxy's error page is no Status, and the HTTP status says enough without it.
    const status = await this.#valueOf(exchange, answer).catch(() => undefined);
    const retryAfterMs = parseRetryAfter(headers['retry-after'], clock.date());
    throw refusalError(request, access, { status, statusCode, retryAfterMs });
  }

  #toHttp(request: ApiRequest, access: Access, decoders: Decoders): HttpRequest {
    const { verb, body } = request;
    const headers: Record<string, string | readonly string[]> = {
      // The server also derives the default field manager from this.
      'user-agent': 'kube-informers',
      accept: request.accept ?? acceptHeader(request, decoders),
    };
    if (this.#endpoint.compression) headers['accept-encoding'] = 'gzip';
    if (body) {
      headers['content-type'] = body.type;
      headers['content-length'] = String(Buffer.byteLength(body.text));
    }
    return {
      method: METHODS[verb],
      path: this.#pathPrefix + pathOf(request),
      headers: Object.assign(headers, access.headers),
      body: body?.text,
      isWatch: verb === 'watch',
    };
  }
}

function decoderOf({ decoders, response }: Answer): Decoder {
  return decoderFor(decoders, response.headers['content-type']);
}

/** Whether protobuf was asked for, and came: with its own type, or with a wrong one, as `thrown` then shows. */
function isProtobuf(answer: Answer, thrown: unknown): boolean {
  const [json, protobuf] = answer.decoders;
  return protobuf !== undefined && (decoderOf(answer) !== json || thrown instanceof BinaryAnswer);
}

function acceptHeader({ verb, metadataOnly }: ApiRequest, decoders: Decoders): string {
  if (decoders.length === 1 && !metadataOnly) return decoders[0].mediaType;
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
