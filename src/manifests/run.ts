// One deploy from its start to its end: it gives the engine the set's members, a way to wait, and the record's lock.
import { show } from '../base/arguments/index.js';
import { Scope } from '../base/cancellation/index.js';
import { hasCode, KubeError } from '../base/errors/index.js';
import { every } from '../base/time/index.js';
import type { Cluster } from '../client/cluster/index.js';
import {
  blame,
  converge,
  idOf,
  noAlterations,
  SET_LABEL,
  surplus,
  Writer,
  type Declaration,
  type Member,
  type ObjectSet,
} from '../declared/index.js';
import { waitForAll } from '../wait/index.js';
import { ApplySet, RENEW_MS } from './apply-set.js';
import { declareAwaited, stagesOf, type Stage } from './awaited-kinds.js';
import { Bundle } from './bundle.js';
import { forStageWait, type DeployOptions } from './deploy-options.js';
import { Patience } from './patience.js';
import { checkServed, Prerequisites } from './prerequisites.js';
import { preview, type DeployPlan } from './preview.js';

/** How long a deploy that has failed tries to give up its lock, so that the next one need not wait. */
const RELEASE_WITHIN_MS = 2000;

/** One call of `deploy` or `undeploy`. */
export class DeployRun {
  readonly #cluster: Cluster;
  readonly #options: DeployOptions;
  readonly #namespace: string;
  /** The id of the Namespace that holds the record. */
  readonly #home: string;
  readonly #record: ApplySet;
  readonly #set: ObjectSet;
  /** Ends when the caller aborts or the lock is lost. A wait keeps the time itself, so that it can say what is late. */
  readonly #lifetime: Scope;
  readonly #patience: Patience;
  /** All that is declared, as far as its kinds are known. */
  #declared: readonly Declaration[] = [];

  constructor(cluster: Cluster, options: DeployOptions) {
    const { name, namespace = cluster.namespace, adopt, replace, prune, timeoutMs, signal } = options;
    this.#cluster = cluster;
    this.#options = options;
    this.#namespace = namespace;
    this.#home = `Namespace/${namespace}`;
    this.#record = new ApplySet(cluster, name, namespace);
    const { id } = this.#record;
    const mark: ObjectSet['mark'] = (metadata) => ({ ...metadata, labels: { ...metadata.labels, [SET_LABEL]: id } });
    this.#set = { id, fieldManager: name, mark, altered: noAlterations(), adopt, replace, prune };
    this.#lifetime = new Scope(signal, cluster.signal);
    this.#patience = new Patience(cluster.clock, timeoutMs, this.#lifetime.signal);
  }

  /** Makes the set consist of these stages of manifests. */
  async toEnd(manifests: readonly unknown[]): Promise<DeployPlan> {
    using _lifetime = this.#lifetime;
    const { name, namespace, dryRun, onPlan, signal } = this.#options;
    const [cluster, patience, record, set] = [this.#cluster, this.#patience, this.#record, this.#set];
    try {
      const bundle = new Bundle(manifests, { cluster, patience, namespace, set });
      const stages = await stagesOf(bundle, cluster, patience);
      this.#declared = stages.flatMap(({ declarations }) => declarations);

      await record.read(patience);
      if (!record.exists && stages.length === 0) {
        throw new KubeError('NOT_FOUND', `There is no set ${show(name)} in namespace ${show(this.#namespace)}`);
      }
      if (!dryRun) await record.checkFree(patience);
      const members = await record.members(this.#declared, patience);
      const plan = { ...(await preview(stages, { cluster, patience, set, members })), skipped: bundle.skipped };
      await onPlan?.(plan);
      if (!dryRun) await this.#carryOut(bundle, stages, members);
      return plan;
    } catch (error) {
      await this.#releaseEarly();
      signal?.throwIfAborted();
      throw error;
    }
  }

  async #carryOut(bundle: Bundle, stages: readonly Stage[], listed: readonly Member[]): Promise<void> {
    const [cluster, patience, record, set] = [this.#cluster, this.#patience, this.#record, this.#set];
    const { signal } = patience;
    const members = [...listed, ...(await this.#makeHome())];
    using renewing = new Scope();
    renewing.defer(every(cluster.clock, RENEW_MS / 2, () => this.#renew()));

    const prerequisites = new Prerequisites(this.#declared);
    const served = new Set<Declaration>();
    const attempt = <T>(subject: Member, work: () => Promise<T>): Promise<T> =>
      patience.attempt(
        async () => {
          const crd = prerequisites.crdOf(subject);
          if (crd && !served.has(crd)) await checkServed(cluster, crd, signal).then(() => served.add(crd));
          if (!renewing.signal.aborted) await record.hold(signal);
          // The record goes with its namespace, which is among the last things to be removed.
          if (idOf(subject.object) === this.#home && !this.#declared.some(({ id }) => id === this.#home))
            renewing.abort();
          return work();
        },
        (error) => prerequisites.retriesFor(subject, error),
      );
    await converge(this.#inTurn(bundle, stages), { cluster, signal, set, members, attempt, wait: this.#wait });

    if (renewing.signal.aborted) return;
    renewing.abort();
    const remaining = [...this.#declared, ...surplus(this.#declared, members, set).spared];
    // All is done, so this is worth its moment even if the last wait has used up the time.
    using closing = new Patience(cluster.clock, undefined, this.#lifetime.signal);
    await closing.attempt(() => record.release(remaining, closing.signal));
  }

  /** The record has to come before the members, but cannot come before its own namespace. */
  async #makeHome(): Promise<Member[]> {
    const home = this.#declared.find(({ id }) => id === this.#home);
    if (!home || this.#record.exists) return [];
    const writer = Writer.for(this.#set, this.#cluster, { signal: this.#patience.signal });
    const { after } = await this.#patience
      .attempt(() => writer.converge(home, undefined, this.#set))
      .catch((error: unknown) => Promise.reject(blame(error, home.reference)));
    return after ? [{ resource: home.resource, object: after }] : [];
  }

  /** The stages, each when the engine is ready for it, and only after the record has been told of its objects. */
  async *#inTurn(bundle: Bundle, stages: readonly Stage[]): AsyncGenerator<readonly Declaration[]> {
    this.#record.include(this.#declared);
    for (const stage of stages) {
      yield stage.declarations;
      const awaited = await declareAwaited(bundle, stage);
      this.#declared = [...this.#declared, ...awaited];
      this.#record.include(awaited);
      yield awaited;
    }
  }

  readonly #wait = (goal: 'ready' | 'delete', members: readonly Member[]): Promise<unknown> => {
    const objects = members.map(({ object }) => object);
    return waitForAll(this.#cluster, objects, goal, {
      ...(goal === 'ready' && forStageWait(this.#options)),
      onProgress: this.#options.onProgress,
      ...this.#patience.forWait,
      signal: this.#lifetime.signal,
    });
  };

  /** Keeps the lock during a wait. Only its loss matters here: the next write makes up for any other failure. */
  #renew(): void {
    if (!this.#record.isHeld) return;
    this.#record.hold(this.#lifetime.signal).catch((error: unknown) => {
      if (hasCode(error, 'CONFLICT')) this.#lifetime.abort(error);
    });
  }

  async #releaseEarly(): Promise<void> {
    if (!this.#record.isHeld) return;
    using patience = new Patience(this.#cluster.clock, RELEASE_WITHIN_MS);
    await this.#record.release(undefined, patience.signal).catch(() => undefined);
  }
}
