import { Registry, type RegistryContentType } from 'prom-client';
import { checkOptions, type Rule } from '../arguments/index.js';
import { KubeError } from '../errors/index.js';
import { systemClock } from '../time/index.js';
import { onAbort, Scope } from '../cancellation/index.js';
import { CACHE_OBJECTS, measureCaches } from './caches.js';
import { measureControllers, measureElections } from './controllers.js';
import { createHandler, type Handler } from './handler.js';
import { Families, Instruments } from './instruments.js';
import { measureRequests } from './requests.js';
import { Subjects, type Labelled, type MetricsSubject } from './subjects.js';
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
 * It also takes a `ClusterSet`, a derived cache, or an array of any of these. With several clusters, each series has a
 * `cluster` label.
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

  constructor(informers: MetricsSubject | readonly MetricsSubject[], options: MetricsOptions = {}) {
    const subjects = new Subjects(informers);
    checkOptions(options, { registry: isRegistry });
    this.registry = options.registry ?? new Registry();
    if (this.registry.getSingleMetric(CACHE_OBJECTS)) {
      throw new KubeError('INVALID_ARGUMENT', `The registry already has ${CACHE_OBJECTS}. Give each Metrics its own`);
    }
    const { clock = systemClock } = subjects;
    const families = new Families(this.registry, this.#scope);
    const factories = new Set<Labelled>();
    this.handler = createHandler(this.registry, { factories, clock, caches: () => subjects.caches });

    subjects.forEachFactory((factory) => {
      const { informers, name, signal } = factory;
      const isFirstOfCluster = ![...factories].some((other) => other.informers.cluster === informers.cluster);
      const instruments = new Instruments(families, new Scope(this.#scope.signal, signal), name);
      factories.add(factory);
      onAbort(signal, () => factories.delete(factory));
      if (isFirstOfCluster) {
        measureRequests(informers.cluster, instruments);
        measureControllers(informers.cluster, instruments);
        measureElections(informers.cluster, instruments);
      }
      measureCaches(() => informers.running, instruments);
    }, this.#scope.signal);

    const instruments = new Instruments(families, this.#scope);
    measureCaches(() => subjects.caches, instruments);
    measureWebhooks(clock, instruments);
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
