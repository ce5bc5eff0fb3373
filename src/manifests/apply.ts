// Server-side apply for a set of objects, one after the other.
import { checkOptions, is, type Rule } from '../arguments/index.js';
import { Scope, sleep } from '../cancellation/index.js';
import { checkCluster, type Cluster } from '../cluster/index.js';
import { callbackError, callSafely, hasCode, KubeError, warn } from '../errors/index.js';
import { isNamespace, type AnyObject, type KubeObject } from '../resources/index.js';
import { exponentialBackoff, formatDuration } from '../time/index.js';
import { ApplyError, type ManifestReference } from './apply-error.js';
import { checkServed, isCrd } from './crds.js';
import type { ManifestObject } from './objects.js';
import { plan, type Step } from './plan.js';

/** Options of {@link applyAll}. */
export interface ApplyAllOptions {
  /** Who owns the applied fields. Default: `kube-informers`. */
  readonly fieldManager?: string | undefined;
  /** For the objects that state none. Default: the context's. */
  readonly namespace?: string | undefined;
  /** Takes over fields that another manager owns, instead of failing with `CONFLICT`. */
  readonly force?: boolean | undefined;
  /**
   * Has the server check each object against the cluster as it is, and store nothing. It cannot check an object whose
   * namespace or CRD is yet to be created: that one is `unchecked`, and is returned as it was given.
   */
  readonly dryRun?: boolean | undefined;
  /** Rejects with `TIMEOUT` if the whole takes longer. Default: 5 minutes. `Infinity` never does. */
  readonly timeoutMs?: number | undefined;
  /** Called after each object. A dry run says `checked` or `unchecked`. If it throws, applying goes on. */
  readonly onProgress?:
    ((object: ManifestReference, outcome: 'applied' | 'checked' | 'unchecked') => unknown) | undefined;
  /** Rejects with `signal.reason`. */
  readonly signal?: AbortSignal | undefined;
}

const RULES: Readonly<Record<keyof ApplyAllOptions, Rule>> = {
  fieldManager: is.string,
  namespace: isNamespace,
  force: is.boolean,
  dryRun: is.boolean,
  timeoutMs: is.interval,
  onProgress: is.function,
  signal: is.signal,
};
const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const RETRY = { initialMs: 20, maxMs: 1000 };
/** They take about two seconds together. */
const RETRIES_FOR_NEW_SCHEMA = 7;

/**
 * Applies objects with server-side apply, in an order that works: namespaces first, then CRDs, then what pods depend
 * on, then the rest, and webhooks last. Resolves to the server's objects in that order, which `waitForAll` takes.
 * Stops at the first failure with an {@link ApplyError}.
 *
 * @example
 * ```ts
 * const applied = await applyAll(cluster, await readManifests(['k8s/']), { fieldManager: 'deploy' });
 * await waitForAll(cluster, applied, 'ready');
 * ```
 */
export async function applyAll(
  cluster: Cluster,
  manifests: readonly (ManifestObject | KubeObject)[],
  options: ApplyAllOptions = {},
): Promise<AnyObject[]> {
  checkCluster(cluster);
  checkOptions(options, RULES);
  const { namespace = cluster.namespace, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  using scope = new Scope(options.signal, cluster.signal);
  scope.signal.throwIfAborted();
  const applier = new Applier(cluster, options, scope.signal);
  scope.deadline(cluster.clock, timeoutMs, () => {
    const obstacle = applier.obstacle?.message ?? 'The server has not answered';
    return new KubeError('TIMEOUT', `The time of ${formatDuration(timeoutMs)} is up. ${obstacle}`);
  });
  return await applier.run(await plan(cluster, manifests as readonly ManifestObject[], namespace, scope.signal));
}

/** Carries out the steps of one call. */
class Applier {
  readonly #cluster: Cluster;
  readonly #options: ApplyAllOptions;
  readonly #signal: AbortSignal;
  readonly #applied: ManifestReference[] = [];
  /** Why the current step is being tried again. */
  obstacle: KubeError | undefined;

  constructor(cluster: Cluster, options: ApplyAllOptions, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#options = options;
    this.#signal = signal;
  }

  async run(steps: readonly Step[]): Promise<AnyObject[]> {
    const { dryRun } = this.#options;
    const crds = steps.filter(({ object }) => isCrd(object));
    const results: AnyObject[] = [];
    for (const step of steps) {
      results.push(await this.#attempt(step, () => this.#apply(step)));
      if (dryRun || step !== crds.at(-1)) continue;
      // Only now, so that the server has been establishing all the CRDs side by side.
      for (const crd of crds) await this.#attempt(crd, () => checkServed(this.#cluster, crd.object, this.#signal));
    }
    return results;
  }

  async #apply(step: Step): Promise<AnyObject> {
    const { object, reference } = step;
    const { fieldManager, force, dryRun } = this.#options;
    const signal = this.#signal;
    try {
      const resource = await this.#cluster.resolve({ apiVersion: object.apiVersion, kind: object.kind }, { signal });
      const result = await this.#cluster.api(resource).apply(object, { fieldManager, force, dryRun, signal });
      if (!dryRun) this.#applied.push(reference);
      this.#report(reference, dryRun ? 'checked' : 'applied');
      return result;
    } catch (error) {
      if (!dryRun || !lacksEarlierStep(step, error)) throw error;
      this.#report(reference, 'unchecked');
      return object;
    }
  }

  /** Does `work` until the server has caught up with the earlier steps, and blames any other failure on `step`. */
  async #attempt<T>(step: Step, work: () => Promise<T>): Promise<T> {
    try {
      for (let failures = 1; ; failures++) {
        try {
          return await work();
        } catch (error) {
          if (!this.#mayPass(step, error, failures)) throw error;
          this.obstacle = error as KubeError;
        }
        await sleep(this.#cluster.clock, exponentialBackoff(failures, RETRY.initialMs, RETRY.maxMs), this.#signal);
      }
    } catch (error) {
      this.#options.signal?.throwIfAborted();
      throw error instanceof KubeError ? new ApplyError(error, step.reference, this.#applied) : error;
    } finally {
      this.obstacle = undefined;
    }
  }

  /** Whether a refusal may only mean that the server has not caught up. */
  #mayPass(step: Step, error: unknown, failures: number): boolean {
    // A new ResourceQuota refuses all that it limits, until its controller has counted what there is.
    if (hasCode(error, 'FORBIDDEN')) return error.message.includes('status unknown for quota');
    // For a moment after a CRD has changed, the server checks objects by the old schema, and nothing shows when that ends.
    if (hasCode(error, 'INVALID', 'SERVER_ERROR')) {
      return step.hasOwnCrd && !this.#options.dryRun && failures <= RETRIES_FOR_NEW_SCHEMA;
    }
    return lacksEarlierStep(step, error);
  }

  #report(...progress: Parameters<NonNullable<ApplyAllOptions['onProgress']>>): void {
    callSafely(
      () => this.#options.onProgress?.(...progress),
      (thrown) => warn(callbackError({ role: 'onProgress' }, thrown), this, this.#cluster.clock),
    );
  }
}

/** Whether the server does not know a CRD or a namespace that is among the objects. */
function lacksEarlierStep({ object, hasOwnCrd, hasOwnNamespace }: Step, error: unknown): boolean {
  if (hasCode(error, 'UNKNOWN_RESOURCE')) return hasOwnCrd || isCrd(object);
  if (!hasCode(error, 'NOT_FOUND')) return false;
  return error.message.includes(`namespaces "${object.metadata.namespace ?? ''}" not found`)
    ? hasOwnNamespace
    : hasOwnCrd;
}
