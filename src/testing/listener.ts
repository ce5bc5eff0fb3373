import { once } from 'node:events';
import { createServer as createHttpServer, type RequestListener, type ServerResponse } from 'node:http';
import { createSecureServer } from 'node:http2';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { KubeError, messageOf } from '../base/errors/index.js';

/** The PEM key and certificate of a server. The certificate must be valid for 127.0.0.1; clients trust it as it is. */
export interface TestTls {
  readonly key: string | Buffer;
  readonly cert: string | Buffer;
}

/** The network between one client and the server. It lies beneath TLS, so that silence takes in HTTP/2's PINGs too. */
class Link extends Duplex {
  readonly #socket: Socket;
  isSilent = false;
  /** What the server sends waits for this. */
  delay: Promise<void> | undefined;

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
    const send = (): void => {
      if (!this.isSilent) this.#socket.write(chunk);
      done();
    };
    if (this.delay) void this.delay.then(send);
    else send();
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

/** Holds back the rest of an answer over plain HTTP/1.1, as a slow network would. */
export function delayAnswer({ socket }: ServerResponse, until: Promise<void>): void {
  if (socket instanceof Link) socket.delay = until;
}

/** A loopback port whose connections can be cut or silenced. */
export class Listener {
  readonly #links = new Set<Link>();
  readonly #server: Server;
  readonly #scheme: string;
  #isSilent = false;

  constructor(onRequest: RequestListener, tls?: TestTls) {
    const http = httpServer(onRequest, tls);
    this.#scheme = tls ? 'https' : 'http';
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
function httpServer(onRequest: RequestListener, tls: TestTls | undefined): Server {
  if (!tls) return createHttpServer({ keepAliveTimeout: 0 }, onRequest);
  try {
    const { key, cert } = tls;
    const server = createSecureServer({ key, cert, allowHTTP1: true, settings: { maxConcurrentStreams: 100 } });
    // Node's HTTP/2 compatibility layer has all that is used of HTTP/1.1's request and response.
    return server.on('request', onRequest as () => void);
  } catch (cause) {
    throw new KubeError('INVALID_ARGUMENT', `tls must hold a PEM key and its certificate: ${messageOf(cause)}`, {
      cause,
    });
  }
}
