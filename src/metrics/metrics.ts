import { Registry, type RegistryContentType } from 'prom-client';
import { checkArgument, checkOptions, type Rule } from '../base/arguments/index.js';
import { onAbort, Scope } from '../base/cancellation/index.js';
import { KubeError } from '../base/errors/index.js';
import { systemClock } from '../base/time/index.js';
import { isReadableCache, toHandle, type Cache, type ReadableCache } from '../caches/cache/index.js';
import { ClusterSet } from '../caches/compose/index.js';
import { SharedInformerFactory } from '../caches/informer/index.js';
import { CACHE_OBJECTS, measureCaches } from './caches.js';
import { measureElections, measureQueues, measureReconciles } from './controllers.js';
import { createHandler, type Handler, type Labelled } from './handler.js';
import type { Site } from './instruments.js';
import { measureRequests } from './requests.js';
import { measureWebhooks } from './webhooks.js';

/** What can be measured. A factory or a set brings all its informers, so a cache need be named only if it is derived. */
export type MetricsSubject = SharedInformerFactory | ClusterSet | ReadableCache;

/** Options of {@link Metrics}. */
export interface MetricsOptions {
  /** The prom-client registry to join, such as an application's own. Default: a new one. */
  readonly registry?: Registry<RegistryContentType> | undefined;
}

const isSubject: Rule = {
  expected: 'a SharedInformerFactory, a ClusterSet, a cache, or an array of those',
  test: (value) => isReadableCache(value) || value instanceof SharedInformerFactory || value instanceof ClusterSet,
};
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
export class Metrics implements Disposable {
  /** What `/metrics` serves. Add your own metrics to it. */
  readonly registry: Registry<RegistryContentType>;
  /** Answers `/healthz`, `/readyz` and `/metrics`. */
  readonly handler: Handler;
  readonly #scope = new Scope();
  readonly #factories = new Set<Labelled>();

  constructor(informers: MetricsSubject | readonly MetricsSubject[], options: MetricsOptions = {}) {
    const subjects = [...new Set([informers].flat())];
    for (const subject of subjects) checkArgument('informers', subject, isSubject);
    checkOptions(options, { registry: isRegistry });
    this.registry = options.registry ?? new Registry();
    if (this.registry.getSingleMetric(CACHE_OBJECTS)) {
      throw new KubeError('INVALID_ARGUMENT', `The registry already has ${CACHE_OBJECTS}. Give each Metrics its own`);
    }
    const site: Site = { registry: this.registry, families: new Map(), scope: this.#scope };
    site.scope.defer(() => site.families.forEach((_family, name) => this.registry.removeSingleMetric(name)));

    const factories = subjects.filter((subject) => subject instanceof SharedInformerFactory);
    const sets = subjects.filter((subject) => subject instanceof ClusterSet);
    const caches = (): Cache<unknown>[] => subjects.filter(isReadableCache).map((one) => toHandle('cache', one).cache);
    const clock = factories[0]?.cluster.clock ?? sets[0]?.clock ?? caches()[0]?.description.clock ?? systemClock;
    this.handler = createHandler(this.registry, { factories: this.#factories, clock, caches });

    // A factory has no name, so its server's address stands in wherever there is more than one.
    const hasSeveral = factories.length + sets.length > 1;
    for (const factory of factories) {
      const name = hasSeveral ? factory.cluster.server.replace(/^\w+:\/\//, '') : undefined;
      this.#measure(site, { informers: factory, name });
    }
    for (const set of sets) set.forEach((member) => this.#measure(site, member), site.scope.signal);
    measureCaches(site, caches);
    measureWebhooks(site, clock);
  }

  /** Stops counting, and takes the library's metrics out of the registry. */
  stop(): void {
    this.#scope.abort();
  }

  /** Stops at the end of a `using` or an `await using` block. */
  [Symbol.dispose](): void {
    this.stop();
  }

  #measure(whole: Site, factory: Labelled): void {
    const { informers, name, signal } = factory;
    const { cluster } = informers;
    const site = { ...whole, scope: new Scope(whole.scope.signal, signal), cluster: name };
    // The results of `as()` share their cluster's telemetry.
    if (![...this.#factories].some((other) => other.informers.cluster.telemetry === cluster.telemetry)) {
      for (const measure of [measureRequests, measureReconciles, measureQueues, measureElections])
        measure(site, cluster);
    }
    measureCaches(site, () => informers.running);
    this.#factories.add(factory);
    onAbort(signal, () => this.#factories.delete(factory));
  }
}
