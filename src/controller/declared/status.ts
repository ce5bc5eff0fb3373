// Writes the status that a reconcile has returned, if it differs, and keeps that write from causing another reconcile.
import { hasCode, KubeError } from '../../base/errors/index.js';
import type { JsonObject } from '../../base/formats/index.js';
import type { Informer } from '../../caches/informer/index.js';
import type { ApplyOptions, Cluster } from '../../client/cluster/index.js';
import { keyOf, resourceName, type AnyObject, type KubeObject, type Resource } from '../../objects/resources/index.js';
import type { Definition } from '../definition.js';
import { readLive } from '../deletion.js';
import { findCondition } from '../helpers/conditions.js';
import { retryOnConflict } from '../helpers/conflict.js';
import { EventRecorder } from '../helpers/event-recorder.js';
import type { ReconcileSubject } from '../subject.js';
import { managerOf, requireManager } from './manager.js';
import { conditionsIn, planStatus, withoutEmpties, type Statement } from './status-plan.js';

/** A write that was made for one version of an object. If it succeeds, it makes the very next one. */
interface StatusWrite {
  readonly from: string | undefined;
  readonly to: Promise<string | undefined>;
}

/** The status of a controller's objects, in one run. */
export class Status implements AsyncDisposable {
  readonly #definition: Definition;
  readonly #cluster: Cluster;
  readonly #resource: Resource<AnyObject>;
  /** Whether the cache lacks a part of the status, or of the record of who wrote it. */
  readonly #isTrimmed: boolean;
  readonly #events: EventRecorder | undefined;
  readonly #conditionTypes = new Set<unknown>();
  /** The writes that the cache has yet to show, by the object's key. */
  readonly #writes = new Map<string, StatusWrite[]>();

  constructor(definition: Definition, cluster: Cluster, primary: Informer) {
    const { resource, metadataOnly, dropManagedFields, transform } = primary.shared.query;
    this.#definition = definition;
    this.#cluster = cluster;
    this.#resource = resource as Resource<AnyObject>;
    this.#isTrimmed = metadataOnly || dropManagedFields || transform !== undefined;
    const component = managerOf(definition, cluster) ?? definition.name;
    this.#events = definition.options.readyCondition ? new EventRecorder(cluster, { component }) : undefined;
  }

  /** Makes the subject's status say this. Each write names the version that it was worked out for. */
  async write(subject: ReconcileSubject, statement: Statement, signal: AbortSignal): Promise<void> {
    const cluster = this.#cluster;
    const fieldManager = requireManager(this.#definition, cluster);
    const speaker = { fieldManager, clock: cluster.clock, conditionTypes: this.#conditionTypes };
    for (const { type } of conditionsIn(statement.status)) this.#conditionTypes.add(type);

    const attempt = async (count: number): Promise<void> => {
      const isKnown = count === 1 && !this.#isTrimmed;
      const live = isKnown ? subject.object : await readLive(cluster, this.#resource, subject.object, signal);
      if (!live) throw subject.abandon();
      subject.object = live;
      const { conditionsToPatch: conditions, statusToApply: status } = planStatus(
        live as AnyObject,
        statement,
        speaker,
      );
      const { name, namespace } = live.metadata;
      const options = { namespace, fieldManager, subresource: 'status', signal };
      if (conditions) {
        await this.#send(subject, (metadata) =>
          cluster.api(this.#resource).patch(name, { metadata, status: { conditions } }, options),
        );
      }
      if (status) await this.#apply(subject, status, options);
      this.#announce(live, statement);
    };
    await retryOnConflict(cluster, attempt, { signal });
  }

  /** Calls `enqueue` for an update of an object, unless that is one of these writes. Its answer may be yet to come. */
  unlessOwn(previous: KubeObject, next: KubeObject, enqueue: () => void): void {
    const write = this.#writes
      .get(keyOf(next.metadata))
      ?.findLast(({ from }) => from === previous.metadata.resourceVersion);
    if (!write) enqueue();
    else void write.to.then((version) => version === next.metadata.resourceVersion || enqueue());
  }

  /** Hears that the cache shows all that was written to an object. */
  forget(key: string): void {
    this.#writes.delete(key);
  }

  /** Writes the Events that are still unwritten. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#events?.close();
  }

  /** An apply that empties a map or a keyed list makes it `null`, which the server refuses. So that has to go first. */
  async #apply(subject: ReconcileSubject, status: JsonObject, options: ApplyOptions): Promise<void> {
    const api = this.#cluster.api(this.#resource);
    const apply = (status: unknown): Promise<void> =>
      this.#send(subject, (metadata) => api.apply({ metadata, status }, { ...options, force: true }));
    try {
      await apply(status);
    } catch (error) {
      if (!hasCode(error, 'INVALID') || !error.message.includes('"null"')) throw error;
      await apply(withoutEmpties(status));
      await apply(status);
    }
  }

  async #send(
    subject: ReconcileSubject,
    send: (metadata: KubeObject['metadata']) => Promise<KubeObject>,
  ): Promise<void> {
    const { name, namespace, resourceVersion } = subject.object.metadata;
    const key = keyOf({ name, namespace });
    const answer = send({ name, namespace, resourceVersion });
    const to = answer.then(
      ({ metadata }) => metadata.resourceVersion,
      () => undefined,
    );
    this.#writes.set(key, [...(this.#writes.get(key) ?? []), { from: resourceVersion, to }]);
    try {
      await answer;
    } catch (cause) {
      if (!hasCode(cause, 'NOT_FOUND', 'TYPE_MISSING')) throw cause;
      if (!(await subject.exists())) throw subject.abandon();
      const problem = `${resourceName(this.#resource)} has no status subresource`;
      throw new KubeError('INVALID_ARGUMENT', `${problem}. Add "subresources: { status: {} }" to its CRD`, { cause });
    }
  }

  /** Posts a Warning for a failure, unless the object told of it already. */
  #announce(before: KubeObject, { ready, generation }: Statement): void {
    if (!ready?.isFailure) return;
    const told = findCondition(before, 'Ready');
    const isNews = told?.message !== ready.message || told.observedGeneration !== generation;
    if (isNews) this.#events?.warning(before, ready.reason, ready.message);
  }
}
