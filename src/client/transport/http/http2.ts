import { connect, constants, type ClientHttp2Session, type ClientHttp2Stream, type Settings } from 'node:http2';
import type { Socket } from 'node:net';
import { KubeError } from '../../../base/errors/index.js';
import { every, formatDuration, Watchdog, type Clock } from '../../../base/time/index.js';
import type { Scope } from '../../../base/cancellation/index.js';
import { Connection, HEADER_LIMITS, type HttpRequest, type HttpResponse } from './connection.js';

const PING_INTERVAL_MS = 5_000;
/** Long enough for a PING to go unanswered for 6 s. */
const SILENCE_MS = 11_000;
/** How far one response may run ahead of its reader. The default of 64 KiB would starve a distant client. */
const STREAM_WINDOW_BYTES = 1024 * 1024;
/** So wide that streams which nobody reads never hold up the others. */
const CONNECTION_WINDOW_BYTES = 2 ** 30;
/** Node's default of 10 MB refuses new streams while a few large writes are under way. */
const SESSION_MEMORY_MB = 1024;

/** The server did not begin to process the request, so any request can be sent again. */
export class StreamRefused extends Error {}

/** An HTTP/2 connection. While it carries requests, PINGs tell a quiet server from a dead one. */
export class Http2Connection extends Connection {
  readonly #session: ClientHttp2Session;
  #streamLimit = 0;
  #watchdog: Watchdog | undefined;
  #stopPinging: (() => void) | undefined;
  #heardWhileBusy = false;
  /** The watches that have begun, and whether each has delivered since the last PING was due. */
  readonly #watches = new Map<ClientHttp2Stream, boolean>();
  /** Settles when the server has said how many streams it allows. */
  readonly ready: Promise<void>;

  constructor(socket: Socket, server: URL, clock: Clock) {
    super(socket, clock);
    this.#session = connect(server.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES, maxHeaderListSize: HEADER_LIMITS.bytes },
      maxHeaderListPairs: HEADER_LIMITS.count,
      maxSessionMemory: SESSION_MEMORY_MB,
    });
    this.#session.once('connect', () => {
      if (!this.#session.destroyed) this.#session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
    });
    this.ready = new Promise((resolve, reject) => {
      this.#session
        .on('error', reject)
        .on('close', () => reject(new Error('the server closed the connection')))
        .on('remoteSettings', ({ maxConcurrentStreams }: Settings) => {
          this.#streamLimit = maxConcurrentStreams ?? Infinity;
          resolve();
        });
    });
  }

  get capacity(): number {
    // A GOAWAY closes the session: its streams run on, but it takes no new ones.
    return this.#session.closed || this.#session.destroyed ? 0 : this.#streamLimit;
  }

  send({ method, path, headers, body, isWatch }: HttpRequest, scope: Scope): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      const stream = this.#session.request(
        { ':method': method, ':path': path, ...headers },
        { endStream: body === undefined },
      );
      this.track(stream);
      scope.defer(() => {
        // Node closes a finished stream a moment after its end. To reset it in between would mean a reset for every
        // request, and servers and proxies close a connection that sends too many. After a GOAWAY, the end may be our own.
        if (stream.readableEnded && stream.writableFinished && this.capacity > 0) return;
        stream.close(constants.NGHTTP2_CANCEL);
        stream.destroy();
      });
      let isAnswered = false;
      const fail = (error: Error): void =>
        reject(stream.rstCode === constants.NGHTTP2_REFUSED_STREAM ? new StreamRefused(error.message) : error);
      stream.on('error', fail).on('close', () => {
        this.#watches.delete(stream);
        if (!isAnswered) fail(new Error('the server closed the stream without an answer'));
      });
      stream.on('response', (responseHeaders) => {
        this.hasAnswered = isAnswered = true;
        if (isWatch) this.#watches.set(stream, true);
        this.#heard();
        resolve({ statusCode: responseHeaders[':status'] ?? 0, headers: responseHeaders, body: this.#read(stream) });
      });
      if (body !== undefined) stream.end(body);
    });
  }

  override close(error?: Error): void {
    this.#session.destroy(error);
    // The session only half-closes its socket, which a dead peer would leave open for good.
    super.close();
  }

  protected override onBusy(): void {
    super.onBusy();
    this.#heardWhileBusy = false;
    this.#watchdog = new Watchdog(this.clock, SILENCE_MS, () => {
      this.close(new KubeError('STALLED', `the connection answered no PING for ${formatDuration(SILENCE_MS)}`));
    });
    this.#stopPinging = every(this.clock, PING_INTERVAL_MS, () => this.#ping());
  }

  protected override onIdle(): void {
    super.onIdle();
    this.#watchdog?.[Symbol.dispose]();
    this.#stopPinging?.();
    // Callers who give up sooner than the watchdog would otherwise be handed the same dead connection for ever.
    if (!this.#heardWhileBusy) this.close();
  }

  #ping(): void {
    if (this.capacity > 0) {
      this.#session.ping((error) => {
        if (!error) this.#heard();
      });
    } else {
      // After a GOAWAY Node sends no PING, so silence proves nothing. Quiet watches end, and move to a new connection.
      this.#watchdog?.pause();
      for (const [stream, hasDelivered] of this.#watches)
        if (!hasDelivered && !stream.readableLength) stream.push(null);
    }
    for (const stream of this.#watches.keys()) this.#watches.set(stream, false);
  }

  #heard(): void {
    this.#heardWhileBusy = true;
    this.#watchdog?.feed();
  }

  /** The stream's own iterator would do, but to set it up is a tenth of what a small request costs. */
  async *#read(stream: ClientHttp2Stream): AsyncGenerator<Buffer> {
    let wake: (() => void) | undefined;
    const onChange = (): void => wake?.();
    stream.on('readable', onChange).on('end', onChange).on('close', onChange);
    while (!stream.readableEnded && !stream.destroyed) {
      const chunk = stream.read() as Buffer | null;
      if (!chunk) {
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      this.#heard();
      if (this.#watches.has(stream)) this.#watches.set(stream, true);
      yield chunk;
    }
    if (stream.errored) throw stream.errored;
    // When the socket closes, Node cancels its streams and then ends them as if they were complete.
    if (stream.rstCode || !stream.readableEnded)
      throw new Error('the connection was closed in the middle of the answer');
  }
}
