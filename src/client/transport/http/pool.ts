import type { TLSSocket } from 'node:tls';
import { KubeError } from '../../../base/errors/index.js';
import { abortable, Scope } from '../../../base/cancellation/index.js';
import { formatDuration, onWake, Watchdog, type Clock } from '../../../base/time/index.js';
import type { Dialer } from '../dial/dialer.js';
import type { Connection, HttpRequest, HttpResponse } from './connection.js';
import { HealthChecks } from './health.js';
import { Http1Connection } from './http1.js';
import { Http2Connection, StreamRefused } from './http2.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** Load balancers and NATs forget idle connections without a word, commonly after a minute or more. */
const IDLE_LIMIT_MS = 50_000;

/** The connections to one server. Requests share them, and another opens only when all are full. */
export class ConnectionPool {
  readonly #server: URL;
  readonly #clock: Clock;
  readonly #connections = new Set<Connection>();
  /** Those that may have room. Under HTTP/1.1 each watch fills one, and thousands of these are not worth asking. */
  readonly #candidates = new Set<Connection>();
  readonly #health: HealthChecks;
  #dial: Dialer | undefined;
  /** The connection being opened that others may share. Rejects if it fails, and resolves if it is only given up. */
  #opening: Promise<void> | undefined;
  #expectHttp2: boolean;

  constructor(server: URL, clock: Clock) {
    this.#server = server;
    this.#clock = clock;
    this.#health = new HealthChecks(server, clock);
    this.#expectHttp2 = server.protocol === 'https:';
  }

  /** Whether a watch may end cleanly although its server has lost etcd, as `/livez` is out of reach. */
  get lacksHealthChecks(): boolean {
    return this.#health.areBlind;
  }

  /** Sends a request on a connection from `dial`. The end of `scope` ends the exchange. */
  async send(request: HttpRequest, dial: Dialer, scope: Scope): Promise<HttpResponse> {
    if (dial !== this.#dial) this.retireAll();
    this.#dial = dial;
    // A process that wakes renews its watches, and they must not fall into connections that died while it slept.
    if (request.isWatch) scope.defer(onWake(this.#clock, () => this.retireAll()));

    for (let isRepeat = false, isCleared = !request.isWatch; ;) {
      scope.throwIfEnded();
      let connection = this.#withRoom();
      if (!connection && this.#opening) {
        await abortable(this.#opening, scope.signal);
        continue;
      }
      connection ??= this.#adopt(await this.#open(dial, scope.signal));
      try {
        const mustClear: boolean = !isCleared && this.#health.isInDoubt(connection);
        const sent = mustClear
          ? this.#health.clear(connection, request, scope.signal)
          : this.#sendOn(connection, request, dial, scope);
        // The certificates changed while it opened: it carries the request that it was opened for, and no other.
        if (dial !== this.#dial) connection.retire();
        const response = await sent;
        if (response) return response;
        // Where each request may need a connection of its own, checking them all would never end.
        isCleared = connection.capacity <= 1;
      } catch (error) {
        // A connection that used to work can die unnoticed, or just as it is picked. That says nothing of the server.
        const pickedDeadOne = connection.hasAnswered && connection.capacity === 0 && request.method === 'GET';
        if (isRepeat || !(pickedDeadOne || error instanceof StreamRefused)) throw error;
        isRepeat = true;
      }
    }
  }

  /** Lets the requests in flight finish, and has all later ones use new connections. */
  retireAll(): void {
    for (const connection of this.#connections) connection.retire();
  }

  /** Closes every connection at once. */
  async close(): Promise<void> {
    const connections = [...this.#connections];
    for (const connection of connections) connection.close();
    await Promise.all(connections.map(({ closed }) => closed));
  }

  #sendOn(connection: Connection, request: HttpRequest, dial: Dialer, scope: Scope): Promise<HttpResponse> {
    if (!request.isWatch) return connection.send(request, scope);
    return this.#health.watch(connection, request, scope.signal, (check, ended) =>
      this.send(check, this.#dial ?? dial, ended),
    );
  }

  /** Prefers the one that was full last, so that those which a burst has left behind grow idle, and close. */
  #withRoom(): Connection | undefined {
    let found: Connection | undefined;
    for (const connection of this.#candidates) {
      if (connection.idleMs > IDLE_LIMIT_MS) connection.retire();
      if (connection.hasRoom) found = connection;
      else this.#candidates.delete(connection);
    }
    return found;
  }

  /** Opens a connection with room for the caller's request. Under HTTP/2, others wait to share it. */
  #open(dial: Dialer, signal: AbortSignal): Promise<Connection> {
    const opened = this.#connect(dial, signal);
    if (this.#expectHttp2) {
      this.#opening = opened
        .finally(() => (this.#opening = undefined))
        .then(
          () => undefined,
          (error: unknown) => (signal.aborted ? undefined : Promise.reject(error)),
        );
      this.#opening.catch(() => undefined);
    }
    return opened;
  }

  async #connect(dial: Dialer, signal: AbortSignal): Promise<Connection> {
    using scope = new Scope(signal);
    using _deadline = new Watchdog(this.#clock, CONNECT_TIMEOUT_MS, () => {
      const problem = `no connection to ${this.#server.host} within ${formatDuration(CONNECT_TIMEOUT_MS)}`;
      scope.abort(new KubeError('CONNECTION', problem));
    });
    const socket = await dial(scope.signal);
    this.#expectHttp2 = (socket as Partial<TLSSocket>).alpnProtocol === 'h2';
    const connection = new (this.#expectHttp2 ? Http2Connection : Http1Connection)(socket, this.#server, this.#clock);
    try {
      if (connection instanceof Http2Connection) await abortable(connection.ready, scope.signal);
      scope.signal.throwIfAborted();
      if (!connection.hasRoom) throw new Error('the server took the connection, but takes no requests on it');
    } catch (error) {
      connection.close();
      throw error;
    }
    return connection;
  }

  /** Called in the same turn as the first request is sent, so that no other request takes its place. */
  #adopt(connection: Connection): Connection {
    this.#connections.add(connection);
    this.#candidates.add(connection);
    connection.onVacancy = () => this.#candidates.add(connection);
    void connection.closed.then(() => this.#connections.delete(connection));
    return connection;
  }
}
