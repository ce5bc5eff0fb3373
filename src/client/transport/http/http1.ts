import type { OutgoingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { Scope } from '../../../base/cancellation/index.js';
import type { Clock } from '../../../base/time/index.js';
import { http } from '../node-http.js';
import { Connection, HEADER_LIMITS, type HttpRequest, type HttpResponse } from './connection.js';

/** An HTTP/1.1 connection: one request at a time, kept alive in between. */
export class Http1Connection extends Connection {
  readonly #host: string;
  /** Node keeps a socket alive only for an agent, so this one has an agent to itself. */
  readonly #agent = new http.Agent({ keepAlive: true, maxSockets: 1 });

  constructor(socket: Socket, server: URL, clock: Clock) {
    super(socket, clock);
    this.#host = server.host;
    this.#agent.createConnection = (_options, created) => {
      if (socket.writable) return socket;
      created?.(new Error('the server closed the connection'), socket);
      return undefined;
    };
  }

  get capacity(): number {
    return this.socket.writable && this.socket.readable ? 1 : 0;
  }

  send({ method, path, headers, body }: HttpRequest, scope: Scope): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      const request = http.request({
        agent: this.#agent,
        maxHeaderSize: HEADER_LIMITS.bytes,
        method,
        path,
        headers: { host: this.#host, ...(headers as OutgoingHttpHeaders) },
      });
      this.track(request);
      let isClosed = false;
      scope.defer(() => isClosed || request.destroy());
      request.on('error', reject).on('close', () => {
        isClosed = true;
        reject(new Error('the server closed the connection without an answer'));
      });
      request.on('response', (response) => {
        this.hasAnswered = true;
        resolve({ statusCode: response.statusCode ?? 0, headers: response.headers, body: response });
      });
      // With a string, Node would write the headers in the body's encoding too.
      request.end(body && Buffer.from(body));
    });
  }
}
