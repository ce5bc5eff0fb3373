import { once } from 'node:events';
import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { KubeError, messageOf } from '../errors/index.js';

/** The PEM key and certificate of a server. The certificate must be valid for 127.0.0.1; clients trust it as it is. */
export interface TestTls {
  readonly key: string | Buffer;
  readonly cert: string | Buffer;
}

/** How a listener speaks. */
interface ListenerOptions {
  readonly tls?: TestTls | undefined;
  readonly maxConcurrentStreams?: number | undefined;
}

/** The network between one client and the server. It lies beneath TLS, so that silence takes in HTTP/2's PINGs too. */
class Link extends Duplex {
  readonly #socket: Socket;
  isSilent = false;

  constructor(socket: Socket) {
    super();
    this.#socket = socket.setNoDelay();
    socket.on('data', (chunk) => this.isSilent || this.push(chunk));
    socket.on('error', () => undefined).on('close', () => this.destroy());
  }

  override _read(): void {
    // The socket flows by itself.
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    if (!this.isSilent) this.#socket.write(chunk);
    done();
  }

  override _final(done: () => void): void {
    if (!this.isSilent) this.#socket.end();
    done();
  }

  override _destroy(_error: Error | null, done: () => void): void {
    if (!this.isSilent) this.#socket.destroySoon();
    done();
  }

  /** Cuts the connection, silent or not. */
  cut(): void {
    this.#socket.destroy();
    this.destroy();
  }
}

/** A loopback port whose connections can be cut or silenced. */
export class Listener {
  readonly #links = new Set<Link>();
  readonly #server: Server;
  readonly #scheme: string;
  #isSilent = false;

  constructor(onRequest: RequestListener, options: ListenerOptions = {}) {
    const http = httpServer(onRequest, options);
    this.#scheme = options.tls ? 'https' : 'http';
    this.#server = createServer((socket) => {
      const link = new Link(socket);
      link.isSilent = this.#isSilent;
      this.#links.add(link);
      socket.once('close', () => this.#links.delete(link));
      http.emit('connection', link);
    });
  }

  /** The number of open connections. */
  get size(): number {
    return this.#links.size;
  }

  /** Takes a free port, and resolves to its URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `${this.#scheme}://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  cutAll(): void {
    for (const link of this.#links) link.cut();
  }

  /** Silences the open connections for good, and new ones until `heal()`. */
  goSilent(): void {
    this.#isSilent = true;
    for (const link of this.#links) link.isSilent = true;
  }

  heal(): void {
    this.#isSilent = false;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.cutAll();
    await closed;
  }
}

/** A server that never listens, and so starts none of the timers with which Node ends slow and idle connections. */
function httpServer(onRequest: RequestListener, { tls, maxConcurrentStreams = 100 }: ListenerOptions): Server {
  if (!tls) return createHttpServer({ keepAliveTimeout: 0 }, onRequest);
  try {
    const { key, cert } = tls;
    const server = createSecureServer({ key, cert, allowHTTP1: true, settings: { maxConcurrentStreams } });
    // Node's HTTP/2 compatibility layer has all that is used of HTTP/1.1's request and response.
    return server.on('request', onRequest as () => void);
  } catch (cause) {
    throw new KubeError('INVALID_ARGUMENT', `tls must hold a PEM key and its certificate: ${messageOf(cause)}`, {
      cause,
    });
  }
}
