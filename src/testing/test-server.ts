import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, type Cluster, type ClusterOptions } from '../cluster/index.js';
import { KubeError } from '../errors/index.js';
import { systemClock } from '../time/index.js';
import { handle, type Backend } from './api/handler.js';
import { Registry } from './api/registry.js';
import type { TestRequest } from './api/request.js';
import { Watches } from './api/watches.js';
import { Faults, type FailOptions, type RequestFilter } from './faults.js';
import { Listener } from './listener.js';
import { playRollout, playRollouts, type RolloutOptions, type RolloutsOptions } from './rollout/play.js';
import { checkServerOptions, kubeConfigFor, seed, type TestServerOptions } from './setup.js';

/**
 * Starts an API server in this process, on a free loopback port.
 *
 * @example
 * ```ts
 * await using server = await startTestServer();
 * const cluster = await server.connect();
 * ```
 */
export function startTestServer(options: TestServerOptions = {}): Promise<TestServer> {
  return TestServer.start(options);
}

/** An API server for tests, with faults on demand. `startTestServer()` makes it. */
export class TestServer implements AsyncDisposable {
  readonly #backend: Backend;
  readonly #faults = new Faults();
  readonly #listener: Listener;
  /** A second port, which no fault reaches. */
  readonly #directListener: Listener;
  readonly #clusters = new Set<Cluster>();
  readonly #lifetime = new AbortController();
  #url = '';
  #directory = '';
  #direct!: Cluster;

  private constructor(options: TestServerOptions) {
    const { clock = systemClock, streamingLists = true, bookmarks = true } = options;
    const registry = new Registry(clock);
    seed(registry, options);
    this.#backend = { clock, registry, watches: new Watches(registry.storage, clock, { streamingLists, bookmarks }) };
    this.#listener = new Listener((...exchange) => void handle(this.#backend, this.#faults, ...exchange), options);
    this.#directListener = new Listener((...exchange) => void handle(this.#backend, undefined, ...exchange));
  }

  /** @internal */
  static async start(options: TestServerOptions): Promise<TestServer> {
    checkServerOptions(options);
    const server = new TestServer(options);
    try {
      server.#url = await server.#listener.listen();
      server.#directory = await mkdtemp(join(tmpdir(), 'kube-informers-'));
      await writeFile(server.kubeConfig, kubeConfigFor(server.url, await server.#directListener.listen(), options.tls));
      server.#direct = await server.#connect('direct', {});
      return server;
    } catch (error) {
      await server.close();
      throw error;
    }
  }

  /** The server's address. */
  get url(): string {
    return this.#url;
  }

  /** The path of a kubeconfig for this server, for `connect()`, client-node or kubectl. It is deleted on closing. */
  get kubeConfig(): string {
    return join(this.#directory, 'kubeconfig');
  }

  /** A cluster that no fault reaches and that `requests()` leaves out: for a test's own writes and checks. */
  get direct(): Cluster {
    return this.#direct;
  }

  /** The number of open connections, without those of `direct`. */
  get openConnections(): number {
    return this.#listener.size;
  }

  /** The number of open watches. */
  get openWatches(): number {
    return this.#backend.watches.size;
  }

  /** A cluster for the code under test. It runs on the server's clock, and is closed with the server. */
  connect(options: ClusterOptions = {}): Promise<Cluster> {
    return this.#connect('test', options);
  }

  /** The requests so far, oldest first. Failed ones are among them; those that silence swallowed are not. */
  requests(filter: RequestFilter = {}): TestRequest[] {
    return this.#faults.requests(filter);
  }

  /** Cuts every open connection. New ones are accepted. */
  dropConnections(): void {
    this.#listener.cutAll();
  }

  /** Becomes a black hole until `heal()`: connections open and stay open, and not a byte passes either way. */
  goSilent(): void {
    this.#listener.goSilent();
  }

  /** Compacts history: a watch or a page from any version so far gets 410. Open watches carry on. */
  expireHistory(): void {
    this.#backend.registry.storage.compact();
  }

  /** Answers the next request, or the next few that match, with an HTTP status. */
  failNext(statusCode: number, options: FailOptions = {}): void {
    this.#faults.failNext(statusCode, options);
  }

  /** Cuts in half the next ADDED, MODIFIED or DELETED event that is sent. The watch goes on with the event after it. */
  corruptNextFrame(filter: Pick<RequestFilter, 'resource'> = {}): void {
    this.#faults.corruptNextFrame(filter);
  }

  /** Ends silence for new connections, and cancels pending faults. A connection that fell silent stays so. */
  heal(): void {
    this.#listener.heal();
    this.#faults.clear();
  }

  /**
   * Plays the rollout of a Deployment as it is now: its ReplicaSets, its pods one by one, and all their statuses.
   * Resolves when it has come to its outcome.
   */
  playRollout(name: string, options: RolloutOptions = {}): Promise<void> {
    return playRollout(this.#backend, name, options, this.#lifetime.signal);
  }

  /** Acts as the Deployment controller: plays every rollout, now and later, until `signal` aborts or the server closes. */
  playRollouts(options: RolloutsOptions = {}): void {
    playRollouts(this.#backend, options, this.#lifetime.signal);
  }

  /** Closes the server and every cluster that it has made. */
  async close(): Promise<void> {
    this.#lifetime.abort(new KubeError('STOPPED', 'The test server was closed'));
    await Promise.all([...this.#clusters].map((cluster) => cluster.close()));
    await Promise.all([this.#listener.close(), this.#directListener.close()]);
    if (this.#directory) await rm(this.#directory, { recursive: true, force: true });
  }

  /** Closes the server at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #connect(context: string, options: ClusterOptions): Promise<Cluster> {
    this.#lifetime.signal.throwIfAborted();
    const cluster = await connect({ clock: this.#backend.clock, ...options, kubeConfig: this.kubeConfig, context });
    this.#clusters.add(cluster);
    return cluster;
  }
}
