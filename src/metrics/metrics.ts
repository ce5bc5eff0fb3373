import { Registry, type RegistryContentType } from 'prom-client';
import { checkOptions, type Rule } from '../arguments/index.js';
import { KubeError } from '../errors/index.js';
import { checkFactory, type SharedInformerFactory } from '../informer/index.js';
import { Scope } from '../cancellation/index.js';
import { measureCaches } from './caches.js';
import { measureControllers, measureElections } from './controllers.js';
import { createHandler, type Handler } from './handler.js';
import { Instruments } from './instruments.js';
import { measureRequests, REQUESTS_TOTAL } from './requests.js';
import { measureWebhooks } from './webhooks.js';

/** Options of {@link Metrics}. */
export interface MetricsOptions {
  /** The prom-client registry to join, such as an application's own. Default: a new one. */
  readonly registry?: Registry<RegistryContentType> | undefined;
}

const isRegistry: Rule = { expected: "prom-client's Registry", test: (value) => 'registerMetric' in Object(value) };

/**
 * Prometheus metrics and health checks for a factory's caches, and for the controllers, elections and requests of its
 * cluster, and the webhooks of the process. Counting starts here, so make it before running those.
 *
 * @example
 * ```ts
 * const metrics = new Metrics(informers);
 * createServer(metrics.handler).listen(8080);
 * ```
 */
export class Metrics implements Disposable, AsyncDisposable {
  /** What `/metrics` serves. Add your own metrics to it. */
  readonly registry: Registry<RegistryContentType>;
  /** Answers `/healthz`, `/readyz` and `/metrics`. */
  readonly handler: Handler;
  readonly #scope = new Scope();

  constructor(informers: SharedInformerFactory, options: MetricsOptions = {}) {
    checkFactory(informers);
    checkOptions(options, { registry: isRegistry });
    this.registry = options.registry ?? new Registry();
    if (this.registry.getSingleMetric(REQUESTS_TOTAL)) {
      throw new KubeError('INVALID_ARGUMENT', `The registry already has ${REQUESTS_TOTAL}. Give each Metrics its own`);
    }
    this.handler = createHandler(informers, this.registry);
    const instruments = new Instruments(this.registry, this.#scope);
    measureRequests(informers.cluster, instruments);
    measureCaches(informers, instruments);
    measureControllers(informers.cluster, instruments);
    measureElections(informers.cluster, instruments);
    measureWebhooks(informers.cluster.clock, instruments);
  }

  /** Stops counting, and takes the library's metrics out of the registry. */
  stop(): void {
    this.#scope.abort();
  }

  /** Stops at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.stop();
  }

  /** Stops at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    this.stop();
    return Promise.resolve();
  }
}
