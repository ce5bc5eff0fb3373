import type { IncomingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { Scope } from '../../../base/cancellation/index.js';
import type { Clock } from '../../../base/time/index.js';

/** Each of the server's warnings is a header. A write that drew thousands has still succeeded, and must be heard. */
export const HEADER_LIMITS = { count: 10_000, bytes: 1024 * 1024 };

/** One request, ready for the wire. */
export interface HttpRequest {
  readonly method: string;
  /** The path and the query, escaped. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string | readonly string[]>>;
  readonly body: string | undefined;
  /** Whether the response may be ended at any pause, to be taken up again by another request. */
  readonly isWatch: boolean;
}

/** A response whose body is still to come. Reading the body throws if it is cut short. */
export interface HttpResponse {
  readonly statusCode: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: AsyncIterable<Buffer>;
}

/** One socket to the server, and the count of the requests on it. Subclasses speak the protocol. */
export abstract class Connection {
  protected readonly socket: Socket;
  protected readonly clock: Clock;
  #requests = 0;
  #retired = false;
  #idleSince: number;
  /** Settles when the socket has closed. */
  readonly closed: Promise<void>;
  /** Whether the server has ever answered on this connection. */
  hasAnswered = false;
  /** Called whenever a request has left the connection. */
  onVacancy: (() => void) | undefined;

  constructor(socket: Socket, clock: Clock) {
    this.socket = socket;
    this.clock = clock;
    this.#idleSince = clock.now();
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    // A request in flight hears of an error from its own stream; an idle connection just closes.
    socket.on('error', () => undefined).setNoDelay();
  }

  /** How many requests the connection can carry at once: none when it is closing. */
  abstract get capacity(): number;

  /** Whether a further request would start at once. */
  get hasRoom(): boolean {
    return !this.#retired && this.#requests < this.capacity;
  }

  /** How long it has carried nothing. */
  get idleMs(): number {
    return this.#requests > 0 ? 0 : this.clock.now() - this.#idleSince;
  }

  /** Sends a request. The end of `scope` ends the exchange, also while the body is being read. */
  abstract send(request: HttpRequest, scope: Scope): Promise<HttpResponse>;

  /** Takes no further requests, and closes after the last one. */
  retire(): void {
    this.#retired = true;
    if (this.#requests === 0) this.close();
  }

  /** Closes at once, failing whatever is in flight. */
  close(): void {
    this.socket.destroy();
  }

  /** Counts a request until its stream closes. An idle connection does not keep the process alive. */
  protected track(stream: NodeJS.EventEmitter): void {
    if (this.#requests++ === 0) this.onBusy();
    stream.once('close', () => {
      if (--this.#requests === 0) this.onIdle();
      this.onVacancy?.();
    });
  }

  protected onBusy(): void {
    this.socket.ref();
  }

  protected onIdle(): void {
    this.#idleSince = this.clock.now();
    this.socket.unref();
    if (this.#retired) this.close();
  }
}
