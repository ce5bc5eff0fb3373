import { connect, type Cluster, type ClusterOptions } from '../client/cluster/index.js';
import { KubeError } from '../base/errors/index.js';
import type { TestLogOptions } from './api/pod-logs.js';
import type { TestRequest } from './api/request.js';
import { EmbeddedServer } from './embedded.js';
import type { FailOptions, RequestFilter } from './faults.js';
import type { RbacRule } from './rbac.js';
import { ControlPlane } from './real/control-plane.js';
import { grant, seedReal } from './real/furnish.js';
import { playRollout, playRollouts, type RolloutOptions, type RolloutsOptions } from './rollout/play.js';
import { checkServerOptions, embeddedOnly, seedOf, type Seed, type TestServerOptions } from './setup.js';

/**
 * Starts an API server on a free loopback port: in this process, or with `real` a real kube-apiserver.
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

/**
 * An API server for tests. `startTestServer()` makes it. A real one has `url`, `kubeConfig`, `direct`, `connect` and
 * `close`, and refuses the rest.
 */
export class TestServer implements AsyncDisposable {
  readonly #server: EmbeddedServer | ControlPlane;
  readonly #clusters = new Set<Cluster>();
  readonly #lifetime = new AbortController();
  #direct!: Cluster;

  private constructor(server: EmbeddedServer | ControlPlane) {
    this.#server = server;
  }

  /** @internal */
  static async start(options: TestServerOptions): Promise<TestServer> {
    checkServerOptions(options);
    const seed = seedOf(options);
    const real = options.real === true ? {} : options.real || undefined;
    const server = new TestServer(real ? await ControlPlane.prepare(real) : new EmbeddedServer(options));
    try {
      await server.#start(seed, real?.rules);
      return server;
    } catch (error) {
      await server.close();
      throw error;
    }
  }

  async #start(seed: Seed, rules: readonly RbacRule[] | undefined): Promise<void> {
    const server = this.#server;
    await server.start();
    this.#direct = await this.#connect('direct', { fieldManager: 'direct' });
    if (server instanceof EmbeddedServer) return;
    await seedReal(this.#direct, seed);
    if (rules) await grant(this.#direct, rules);
    // Last, since the garbage collector looks for new kinds only twice a minute.
    await server.startControllers();
  }

  /** @internal */
  get controlPlane(): ControlPlane | undefined {
    return this.#server instanceof ControlPlane ? this.#server : undefined;
  }

  /** The server's address. */
  get url(): string {
    return this.#server.url;
  }

  /** The path of a kubeconfig for this server, for `connect()`, client-node or kubectl. It is deleted on closing. */
  get kubeConfig(): string {
    return this.#server.kubeConfig;
  }

  /** A cluster that no fault reaches and that `requests()` leaves out: for a test's own writes and checks. */
  get direct(): Cluster {
    return this.#direct;
  }

  /** The number of open connections, without those of `direct`. */
  get openConnections(): number {
    return this.#embedded('openConnections').listener.size;
  }

  /** The number of open watches. */
  get openWatches(): number {
    return this.#embedded('openWatches').backend.watches.size;
  }

  /** A cluster for the code under test. It runs on the server's clock, and is closed with the server. */
  connect(options: ClusterOptions = {}): Promise<Cluster> {
    return this.#connect('test', options);
  }

  /** The requests so far, oldest first. Failed ones are among them; those that silence swallowed are not. */
  requests(filter: RequestFilter = {}): TestRequest[] {
    return this.#embedded('requests()').faults.requests(filter);
  }

  /**
   * The least `rules` of a ClusterRole that allow the requests so far, without those of `direct`. They include what the
   * library would need on a bad day, such as `list` beside `watch`. They name no objects, since a test's are made up.
   */
  rbacRules(): RbacRule[] {
    return this.#embedded('rbacRules()').rights.rules();
  }

  /** Cuts every open connection. New ones are accepted. */
  dropConnections(): void {
    this.#embedded('dropConnections()').listener.cutAll();
  }

  /** Becomes a black hole until `heal()`: connections open and stay open, and not a byte passes either way. */
  goSilent(): void {
    this.#embedded('goSilent()').listener.goSilent();
  }

  /** Compacts history: a watch or a page from any version so far gets 410. Open watches carry on. */
  expireHistory(): void {
    this.#embedded('expireHistory()').backend.registry.storage.compact();
  }

  /** Answers the next request, or the next few that match, with an HTTP status. */
  failNext(statusCode: number, options: FailOptions = {}): void {
    this.#embedded('failNext()').faults.failNext(statusCode, options);
  }

  /** Cuts in half the next ADDED, MODIFIED or DELETED event that is sent. The watch goes on with the event after it. */
  corruptNextFrame(filter: Pick<RequestFilter, 'resource'> = {}): void {
    this.#embedded('corruptNextFrame()').faults.corruptNextFrame(filter);
  }

  /** Ends silence for new connections, and cancels pending faults. A connection that fell silent stays so. */
  heal(): void {
    const { listener, faults } = this.#embedded('heal()');
    listener.heal();
    faults.clear();
  }

  /**
   * Plays the rollout of a Deployment as it is now: its ReplicaSets, its pods one by one, and all their statuses.
   * Resolves when it has come to its outcome.
   */
  async playRollout(name: string, options: RolloutOptions = {}): Promise<void> {
    await playRollout(this.#embedded('playRollout()').backend, name, options, this.#lifetime.signal);
  }

  /** Acts as the Deployment controller: plays every rollout, now and later, until `signal` aborts or the server closes. */
  playRollouts(options: RolloutsOptions = {}): void {
    playRollouts(this.#embedded('playRollouts()').backend, options, this.#lifetime.signal);
  }

  /**
   * Appends to the log of a container's current run, which is the one that `restartCount` in the pod's status names.
   * As on a node, the log is served once that status says that the container has started.
   */
  writeLog(pod: string, content: string | Uint8Array, options: TestLogOptions = {}): void {
    this.#embedded('writeLog()').backend.logs.write(pod, content, options);
  }

  /** Rotates a container's log: later requests do not get what was written so far. Open streams carry on. */
  rotateLog(pod: string, options: TestLogOptions = {}): void {
    this.#embedded('rotateLog()').backend.logs.rotate(pod, options);
  }

  /** Closes the server and every cluster that it has made. */
  async close(): Promise<void> {
    this.#lifetime.abort(new KubeError('STOPPED', 'The test server was closed'));
    await Promise.all([...this.#clusters].map((cluster) => cluster.close()));
    await this.#server.close();
  }

  /** Closes the server at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #embedded(member: string): EmbeddedServer {
    if (this.#server instanceof EmbeddedServer) return this.#server;
    throw embeddedOnly(member);
  }

  async #connect(context: string, options: ClusterOptions): Promise<Cluster> {
    this.#lifetime.signal.throwIfAborted();
    const defaults: ClusterOptions =
      this.#server instanceof EmbeddedServer ? { clock: this.#server.backend.clock } : {};
    const cluster = await connect({ ...defaults, ...options, kubeConfig: this.kubeConfig, context });
    this.#clusters.add(cluster);
    return cluster;
  }
}
