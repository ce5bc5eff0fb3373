import { constants } from 'node:buffer';
import { checkArgument, checkOptions, is, oneOf, type Rule } from '../../base/arguments/index.js';
import { droppableSignal, Scope, SharedAnswers } from '../../base/cancellation/index.js';
import { Telemetry } from '../../base/diagnostics/index.js';
import { KubeError } from '../../base/errors/index.js';
import {
  checkResource,
  type AnyObject,
  type InputOf,
  type ObjectOf,
  type Resource,
} from '../../objects/resources/index.js';
import { systemClock, type Clock, type Random } from '../../base/time/index.js';
import { isFieldManager } from './api-options.js';
import { ResourceApi } from './api.js';
import type { ImpersonationOptions, KubeConfigLike } from '../connection/index.js';
import { Client } from './client.js';
import { Discovery, type ResourcesOptions, type ServedResource, type TypeMeta } from './discovery.js';
import type { Endpoint } from '../transport/index.js';
import { isLogger, safeLogger, type Logger } from './logger.js';
import type { WireFormat } from './negotiation.js';
import { headersToActAs } from './impersonation.js';
import { noteRawWrite, rawRequest, readAnswer, type RequestOptions } from './raw.js';
import { retryThrottled } from './throttling.js';

/** Settings for a cluster and for all that is started on it. */
export interface ClusterOptions {
  /** Where diagnostics go: a pino logger, or `console`. Default: only what needs attention, as process warnings. */
  readonly logger?: Logger | undefined;
  /** Who owns the fields that this program writes, unless a call or a named controller says otherwise. */
  readonly fieldManager?: string | undefined;
  /** The size limit for one object or event in a response. Default: 32 MiB. */
  readonly maxFrameBytes?: number | undefined;
  /**
   * The longest that a cache or a wait pauses between two tries at a failing server, unless the server asks for more.
   * Less brings them back sooner after an outage, and costs the server more requests during it. Default: 55 s.
   */
  readonly maxBackoffMs?: number | undefined;
  /**
   * With `auto`, caches read the common built-in kinds as protobuf, which costs both sides less. With `json`, they read
   * all as JSON. The objects are the same. Default: `auto`.
   */
  readonly wireFormat?: 'auto' | 'json' | undefined;
  /** For tests: the source of time. */
  readonly clock?: Clock | undefined;
  /** For tests: the source of jitter. */
  readonly random?: Random | undefined;
}

/** The rules for {@link ClusterOptions}. */
export const CLUSTER_OPTION_RULES: Readonly<Record<keyof ClusterOptions, Rule>> = {
  logger: isLogger,
  fieldManager: isFieldManager,
  maxFrameBytes: {
    expected: `a whole number from 1 to ${constants.MAX_STRING_LENGTH}`,
    test: (value) => is.count.test(value) && (value as number) <= constants.MAX_STRING_LENGTH,
  },
  maxBackoffMs: {
    expected: 'a number of milliseconds, 100 or more',
    test: (value) => is.duration.test(value) && (value as number) >= 100,
  },
  wireFormat: oneOf('auto', 'json'),
  clock: { expected: 'a Clock', test: (value) => is.function.test((value as Partial<Clock> | null)?.after) },
  random: is.function,
};

/** etcd stores 1.5 MiB, and JSON's escapes can make that six times as long. */
const DEFAULT_MAX_FRAME_BYTES = 32 * 1024 * 1024;

/** A server that has healed is found within a minute. */
const DEFAULT_MAX_BACKOFF_MS = 55_000;

/** One API server, as one user. `connect()` makes it. */
export class Cluster implements AsyncDisposable {
  readonly #endpoint: Endpoint;
  readonly #options: ClusterOptions;
  /** The cluster whose connections this one borrows, if it came from `as()`. */
  readonly #parent: Cluster | undefined;
  readonly #lifetime = new AbortController();
  /** The server's address. */
  readonly server: string;
  /** The context's namespace: the default of every call that names one object. */
  readonly namespace: string;
  /** The source of time for all that is started on the cluster. */
  readonly clock: Clock;
  /** Aborts when the cluster is closed. */
  readonly signal: AbortSignal;
  /** @internal */
  readonly fieldManager: string | undefined;
  /** @internal */
  readonly random: Random;
  /** @internal */
  readonly maxBackoffMs: number;
  /** @internal */
  readonly maxFrameBytes: number;
  /** @internal */
  readonly wireFormat: WireFormat;
  /** @internal */
  readonly logger: Logger;
  /** @internal */
  readonly telemetry: Telemetry;
  /** @internal */
  readonly discovery: Discovery;
  /** @internal What this user has asked the server lately. */
  readonly answers: SharedAnswers;
  /** @internal */
  readonly client: Client;

  /** @internal */
  constructor(endpoint: Endpoint, options: ClusterOptions = {}, parent?: Cluster) {
    this.#endpoint = endpoint;
    this.#options = options;
    this.#parent = parent;
    // A service can call `as()` for each request, and never close the result.
    this.signal = parent ? droppableSignal(this.#lifetime, parent.signal) : this.#lifetime.signal;
    this.telemetry = parent?.telemetry ?? new Telemetry();
    this.server = endpoint.server.origin + endpoint.server.pathname.replace(/\/$/, '');
    this.namespace = endpoint.namespace;
    this.fieldManager = options.fieldManager;
    this.clock = options.clock ?? systemClock;
    this.random = options.random ?? Math.random;
    this.maxBackoffMs = options.maxBackoffMs ?? DEFAULT_MAX_BACKOFF_MS;
    this.logger = safeLogger(options.logger);
    this.maxFrameBytes = options.maxFrameBytes ?? DEFAULT_MAX_FRAME_BYTES;
    this.wireFormat = options.wireFormat ?? 'auto';
    this.client = new Client(endpoint, this, parent?.client);
    this.answers = new SharedAnswers(this.clock);
    this.discovery = parent?.discovery ?? new Discovery(this.client, this.answers);
  }

  /** @internal Whether it came from `as()`. */
  get isImpersonating(): boolean {
    return this.#parent !== undefined;
  }

  /** Reads and writes the objects of one resource. */
  api<R extends Resource>(resource: R): ResourceApi<ObjectOf<R>, InputOf<R>> {
    checkResource(resource);
    return new ResourceApi(resource, this);
  }

  /**
   * Finds a resource by any name that kubectl takes (`deploy`, `Deployment`, `deployments.v1.apps`), or by the type
   * that a manifest states. Rejects with `UNKNOWN_RESOURCE` if the server has none. What the server said is
   * remembered for 30 s, but a resource that is missing is always looked for again.
   */
  async resolve(
    resource: string | TypeMeta,
    options: { readonly signal?: AbortSignal | undefined } = {},
  ): Promise<Resource<AnyObject>> {
    checkOptions(options, { signal: is.signal });
    using scope = new Scope(options.signal, this.signal);
    return await this.discovery.resolve(resource, scope.signal);
  }

  /** What the server serves now, as `kubectl api-resources` shows it: each resource once, in its preferred version. */
  async resources(options: ResourcesOptions = {}): Promise<ServedResource[]> {
    checkOptions(options, { onError: is.function, signal: is.signal });
    using scope = new Scope(options.signal, this.signal);
    return await this.discovery.resources(options.onError, scope.signal);
  }

  /** Requests a path, such as a pod's log, and resolves to the whole answer as text. */
  request(path: string, options: RequestOptions & { readonly responseType: 'text' }): Promise<string>;
  /** Requests a path, such as `/version`, with the usual credentials and errors. `T` is not checked. */
  request<T = unknown>(path: string, options?: RequestOptions): Promise<T>;
  async request(path: string, options: RequestOptions = {}): Promise<unknown> {
    const request = rawRequest(path, options);
    const answer = retryThrottled(this, options.signal, () =>
      this.client.call(request, options.signal, (body) => readAnswer(body, options, this.maxFrameBytes)),
    );
    noteRawWrite(this.server, request, answer);
    return answer;
  }

  /**
   * The same cluster as another user, like kubectl's `--as`. It needs the right to `impersonate`. The result shares
   * this cluster's connections and closes with it. Closing the result stops only what was started on it.
   */
  as(user: string, options: ImpersonationOptions = {}): Cluster {
    return new Cluster(this.#endpoint.impersonating(headersToActAs(user, options)), this.#options, this);
  }

  /**
   * client-node's `KubeConfig` for the same server and identity, for exec and port-forward.
   * Pass client-node's `KubeConfig` class to get its exact type, and your own version of it.
   */
  toKubeConfig<T extends KubeConfigLike = KubeConfigLike>(type?: new () => T): Promise<T> {
    return this.#endpoint.toKubeConfig(type);
  }

  /** Stops everything that was started on the cluster. Calls in flight, and later ones, reject with `STOPPED`. */
  async close(): Promise<void> {
    this.#lifetime.abort(new KubeError('STOPPED', 'The cluster was closed'));
    if (this.#parent) return;
    this.#endpoint.close();
    await this.client.close();
  }

  /** Closes the cluster at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Throws unless `cluster` is one. The usual slip is a forgotten `await` before `connect()`. */
export function checkCluster(cluster: Cluster): void {
  checkArgument('cluster', cluster, {
    expected: 'the result of `await connect()`',
    test: (value) => is.function.test((value as Partial<Cluster> | null | undefined)?.api),
  });
}
