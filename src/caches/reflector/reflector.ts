// The loop that keeps a store current. Each turn runs one `Attempt`, asks `recover` what follows from its outcome, and
// waits as long as that says. The `StatusKeeper` tells the user.
import { checkArgument, checkOptions, is } from '../../base/arguments/index.js';
import { Scope, sleep } from '../../base/cancellation/index.js';
import { checkCluster, collectionError, toCollection, type Cluster } from '../../client/cluster/index.js';
import type { DecodeOptions } from '../../client/codec/index.js';
import { KubeError } from '../../base/errors/index.js';
import type { KubeObject, Resource } from '../../objects/resources/index.js';
import { Store } from '../store/index.js';
import { onWake } from '../../base/time/index.js';
import { Attempt, type AttemptContext } from './attempt.js';
import { findingsOf } from './findings.js';
import { REFLECTOR_RULES, type ReflectorOptions } from './options.js';
import { Prober } from './probe.js';
import { FIRST_PLAN, recover, retryAfterMs, type AttemptResult, type Plan } from './recovery.js';
import { StatusKeeper } from './status-keeper.js';
import { RewindCheck } from './rewind.js';
import { isAbsent, untilServed } from './served.js';
import { EntryMaker, type ShapeOptions } from './shape.js';
import type { CacheStatus } from './status.js';
import { StoreWriter } from './store-writer.js';

/** A cache with objects in it is emptied only if their kind is still absent after this long. */
const ABSENT_FOR_MS = 5_000;

/**
 * Keeps a store equal to a collection on the server, through any failure, and says in `status` when it is not.
 * Reflectors of different namespaces may share one store. Most programs want a `SharedInformerFactory` instead.
 */
export class Reflector<Source extends KubeObject, T = Source> {
  readonly #context: AttemptContext<T>;
  readonly #isOptional: boolean;
  #scope: Scope | undefined;
  #attempt: Attempt<T> | undefined;
  #backoff: Scope | undefined;

  constructor(
    cluster: Cluster,
    resource: Resource<Source>,
    store: Store<T>,
    options: ReflectorOptions<Source, T> = {},
  ) {
    checkCluster(cluster);
    checkArgument('store', store, { expected: 'a Store', test: (value) => value instanceof Store });
    checkOptions(options, REFLECTOR_RULES);
    // A transform may change its argument.
    const decoding: DecodeOptions = options.transform
      ? {}
      : { mayFreeze: true, cached: (name) => store.entry(name)?.object };
    const collection = { ...toCollection(resource, options), ...decoding };
    const keeper = new StatusKeeper(cluster, collection, options);
    // Deferred, so that nobody hears of a bad object while the store is halfway through a write.
    const reportLater = (error: KubeError): void => queueMicrotask(() => keeper.error(error));
    const entryMaker = new EntryMaker(options as ShapeOptions<KubeObject, T>, reportLater);
    const writer = new StoreWriter(store, collection, entryMaker, reportLater);
    const prober = new Prober(cluster, collection);
    const { backpressure } = options;
    this.#context = { cluster, collection, writer, keeper, prober, rewindCheck: new RewindCheck(prober), backpressure };
    this.#isOptional = options.optional ?? false;
  }

  /** Whether the store can be trusted, and if not, why. */
  get status(): CacheStatus {
    return this.#context.keeper.status;
  }

  /** Lists and watches until `signal` aborts or the cluster is closed, and then resolves. It runs only once. */
  async run(options: { readonly signal?: AbortSignal | undefined } = {}): Promise<void> {
    checkOptions(options, { signal: is.signal });
    if (this.#scope) throw new KubeError('INVALID_ARGUMENT', 'A Reflector runs only once. Make a new one');
    const { cluster, keeper } = this.#context;
    using scope = (this.#scope = new Scope(options.signal, cluster.signal));
    const { signal } = scope;
    scope.defer(() => keeper.stopped());
    scope.defer(
      onWake(cluster.clock, () => {
        this.#attempt?.wake();
        this.retryNow();
      }),
    );
    keeper.started();

    let plan = await this.#firstPlan(signal);
    while (!signal.aborted) {
      this.#attempt = new Attempt(this.#context, plan, signal);
      const outcome = await this.#attempt.run();
      this.#attempt = undefined;
      plan = recover(plan, outcome, cluster);
      const mayBeAbsent = this.#isOptional && outcome.error?.code === 'TYPE_MISSING';
      if (mayBeAbsent) plan = await this.#sitOutAbsence(plan, outcome, signal);
      else if (plan.failures > 0 || !outcome.positioned) keeper.failed(outcome, plan);
      if (plan.delayMs > 0) await this.#backOff(plan.delayMs, retryAfterMs(outcome), signal);
    }
  }

  /** @internal Ends the wait before the next attempt, but not one that the server has asked for. */
  retryNow(): void {
    this.#backoff?.abort();
  }

  async #backOff(delayMs: number, leastMs: number, signal: AbortSignal): Promise<void> {
    const { clock } = this.#context.cluster;
    using backoff = (this.#backoff = new Scope(signal));
    await Promise.allSettled([sleep(clock, delayMs, backoff.signal), leastMs > 0 && sleep(clock, leastMs, signal)]);
  }

  async #firstPlan(signal: AbortSignal): Promise<Plan> {
    const { cluster, collection } = this.#context;
    if (await cluster.client.negotiation.prefersWholeList(collection, signal))
      return { ...FIRST_PLAN, method: 'whole' };
    return findingsOf(cluster).streamingListsStall ? { ...FIRST_PLAN, method: 'pages' } : FIRST_PLAN;
  }

  /** Follows a 404 for an optional kind. If the kind is really absent, keeps the cache empty and live until it comes. */
  async #sitOutAbsence(retry: Plan, outcome: AttemptResult, signal: AbortSignal): Promise<Plan> {
    const { cluster, collection, writer, keeper } = this.#context;
    const { resource } = collection;
    // Not TYPE_MISSING, which would tell those who wait for the cache to give up.
    const doubt = collectionError('SERVER_ERROR', 'watch', collection, 'got a 404, but the kind may still be served');
    try {
      const hasObjects = writer.newest() !== undefined;
      if (hasObjects) keeper.doubt(doubt);
      let absent = await isAbsent(cluster, resource, signal);
      if (absent && hasObjects) {
        await sleep(cluster.clock, ABSENT_FOR_MS, signal);
        absent = await isAbsent(cluster, resource, signal);
      }
      if (!absent) {
        // Discovery trails a CRD by a moment, as it comes and as it goes.
        keeper.failed({ ...outcome, error: doubt }, { ...retry, report: retry.failures > 2 });
        return retry;
      }
      signal.throwIfAborted();
      keeper.progressed(undefined, writer.stage().commit(), true);
      keeper.live();
      // The cache is well, so if discovery fails from here on, that is a first failure.
      retry = recover(await this.#firstPlan(signal), { ...outcome, positioned: false }, cluster);
      await untilServed(cluster, resource, signal);
      return await this.#firstPlan(signal);
    } catch (error) {
      if (error instanceof KubeError) keeper.failed({ ...outcome, error }, { ...retry, report: true });
      return retry;
    }
  }
}
