// Changes one object on the server. A write for a set always has a precondition, so it never lands on an object other
// than the one that was judged. When the precondition fails, the object is read and judged again.
import { ApiError, hasCode, KubeError } from '../base/errors/index.js';
import { IF_ABSENT, type Cluster, type ResourceApi } from '../client/cluster/index.js';
import { isTerminating, type AnyObject, type Resource } from '../objects/resources/index.js';
import type { Declaration } from './declaration.js';
import { isUnchanged, noteAnswer } from './drift.js';
import {
  failsToConvert,
  formerApplier,
  handedOver,
  inPresentVersion,
  REPAIRER,
  withoutRepairer,
  type ManagedFields,
} from './managers.js';
import { isKindIn, isMadeBy, type Member, type ObjectSet } from './membership.js';
import { decide } from './plan.js';
import { clashesBetween, immutableChanges, withLiveReplicas } from './traps.js';

/** How to write. */
interface WriterOptions {
  readonly fieldManager?: string | undefined;
  readonly force?: boolean | undefined;
  readonly adopt?: boolean | undefined;
  readonly dryRun?: boolean | undefined;
  readonly signal: AbortSignal;
}

/** What was done about one declared object, or would be in a dry run. */
export interface Applied {
  readonly action: 'create' | 'update' | 'replace' | 'none';
  readonly before: AnyObject | undefined;
  /** Undefined while `before` is still being deleted, and where a dry run cannot tell. */
  readonly after: AnyObject | undefined;
}

const ONLY_IF_ABSENT = { resourceVersion: IF_ABSENT };
/** How often an object is read again because it changed under a write, as the status of a rollout does. */
const MOST_RACES = 10;

/** Applies and deletes objects as one field manager. */
export class Writer {
  readonly #cluster: Cluster;
  readonly #options: WriterOptions;

  constructor(cluster: Cluster, options: WriterOptions) {
    this.#cluster = cluster;
    this.#options = options;
  }

  /** A writer for a set. Its objects are its own, so a field that somebody else has changed is taken back. */
  static for({ fieldManager }: ObjectSet, cluster: Cluster, options: Pick<WriterOptions, 'dryRun' | 'signal'>): Writer {
    // `decide` has ruled on adoption before anything is sent.
    return new Writer(cluster, { fieldManager, force: true, adopt: true, ...options });
  }

  /** Applies an object that is in no set, over whatever is there. A dry run may not be able to tell the result. */
  async apply(declaration: Declaration): Promise<AnyObject | undefined> {
    try {
      return await this.#send(declaration);
    } catch (refusal) {
      if (!hasCode(refusal, 'INVALID') && !failsToConvert(refusal)) throw refusal;
      const live = await this.#read(declaration).catch(() => undefined);
      return this.#raced(declaration, live, (latest) =>
        latest ? this.#overcome(refusal, declaration, latest) : Promise.reject(refusal),
      );
    }
  }

  /** Makes an object of a set so. `known` is the object as the caller last saw it, which may be old or a part of it. */
  async converge(declaration: Declaration, known: AnyObject | undefined, set: ObjectSet): Promise<Applied> {
    const applied = await this.#raced<Applied>(
      declaration,
      known && (await this.#read(declaration)),
      async (before) => {
        const decision = decide(declaration, before, set);
        if (decision instanceof KubeError) throw decision;
        if (!before) return { action: 'create', before, after: await this.#send(declaration, ONLY_IF_ABSENT) };
        if (decision === 'none') return { action: 'none', before, after: before };
        if (decision === 'outlast') return { action: 'create', before, after: undefined };
        const { object, isAutoscaled } = declaration;
        return this.#update(
          { ...declaration, object: isAutoscaled ? withLiveReplicas(object, before) : object },
          before,
          set,
        );
      },
    );
    const { action, before, after } = applied;
    if (after) noteAnswer(declaration.object, after, set);
    // Only the answer can show that a webhook makes of the declared values just what was there.
    const wasNeedless = action === 'update' && before && isUnchanged(declaration.object, before, set);
    return wasNeedless ? { ...applied, action: 'none' } : applied;
  }

  /** Deletes a member, if it still is one. Resolves to the object if that lingers. */
  async remove(member: Member, set: ObjectSet): Promise<AnyObject | undefined> {
    return this.#raced(member, member.object, async (live) => {
      if (!live || live.metadata.uid !== member.object.metadata.uid || !isMadeBy(set, live)) return undefined;
      return isTerminating(live) ? live : this.#delete(member.resource, live);
    });
  }

  async #update(declaration: Declaration, before: AnyObject, set: ObjectSet): Promise<Applied> {
    const live = await this.#setManagers(declaration, before, handedOver(before, set.fieldManager));
    // A dry run has handed nothing over. Made in the predecessor's name, it still shows which fields will go.
    const manager = this.#options.dryRun ? formerApplier(live, set.fieldManager) : undefined;
    try {
      const after = await this.#send(declaration, { resourceVersion: live.metadata.resourceVersion }, manager);
      return { action: 'update', before, after };
    } catch (refusal) {
      if (!isKindIn(set.replace, live) || immutableChanges(refusal, live).length === 0) {
        const cure = `To have it deleted and made anew, add ${live.kind} to replace`;
        return { action: 'update', before, after: await this.#overcome(refusal, declaration, live, cure) };
      }
    }
    await this.#checkAsNew(declaration);
    const isInTheWay = (await this.#delete(declaration.resource, live)) ?? this.#options.dryRun;
    return { action: 'replace', before, after: isInTheWay ? undefined : await this.#send(declaration, ONLY_IF_ABSENT) };
  }

  /** Applies an object that was refused only because it clashes with the live one. Throws for any other refusal. */
  async #overcome(
    refusal: unknown,
    declaration: Declaration,
    live: AnyObject,
    cure = 'Delete it first',
  ): Promise<AnyObject | undefined> {
    const { force, dryRun, signal } = this.#options;
    const migrated = inPresentVersion(refusal, live);
    if (migrated) {
      await this.#checkAsNew(declaration);
      if (dryRun) return undefined;
      const { resourceVersion } = (await this.#setManagers(declaration, live, migrated)).metadata;
      return this.#send(declaration, { resourceVersion });
    }

    if (!(refusal instanceof ApiError) || refusal.code !== 'INVALID') throw refusal;
    const immutable = immutableChanges(refusal, live);
    if (immutable.length > 0) throw new ApiError('INVALID', `${immutable.join('; ')}. ${cure}`, refusal);

    const clashes = clashesBetween(declaration.object, live).filter(({ isDefault }) => isDefault || force);
    if (clashes.length === 0) throw refusal;
    await this.#checkAsNew(declaration);
    if (dryRun) return undefined;

    const { name, namespace, uid, resourceVersion } = live.metadata;
    const replacements = [{ path: '/metadata/resourceVersion', value: resourceVersion }, ...clashes];
    const patch = replacements.map(({ path, value }) => ({ op: 'replace' as const, path, value }));
    await this.#api(declaration).patch(name, patch, { namespace, fieldManager: REPAIRER, signal });
    const applied = await this.#send(declaration, { uid });
    return this.#raced(declaration, applied, async (latest) =>
      latest ? this.#setManagers(declaration, latest, withoutRepairer(latest)) : applied,
    );
  }

  /** Throws if the server would not take the object as a new one. It says that the name is taken only after all else. */
  async #checkAsNew(declaration: Declaration): Promise<void> {
    const { fieldManager, signal } = this.#options;
    try {
      await this.#api(declaration).create(declaration.object, { fieldManager, dryRun: true, signal });
    } catch (error) {
      const isDueToTheOldOne =
        hasCode(error, 'FORBIDDEN', 'INVALID') && /exceeded quota|already allocated/.test(error.message);
      if (!isDueToTheOldOne && !hasCode(error, 'ALREADY_EXISTS')) throw error;
    }
  }

  async #setManagers(declaration: Declaration, live: AnyObject, managedFields?: ManagedFields): Promise<AnyObject> {
    const { fieldManager, dryRun, signal } = this.#options;
    if (!managedFields || dryRun) return live;
    const { name, namespace, resourceVersion } = live.metadata;
    const patch = { metadata: { resourceVersion, managedFields } };
    return this.#api(declaration).patch(name, patch, { namespace, fieldManager, signal });
  }

  #send(
    declaration: Declaration,
    precondition: object = {},
    fieldManager = this.#options.fieldManager,
  ): Promise<AnyObject> {
    const { object } = declaration;
    return this.#api(declaration).apply(
      { ...object, metadata: { ...object.metadata, ...precondition } },
      { ...this.#options, fieldManager },
    );
  }

  async #delete(resource: Resource, live: AnyObject): Promise<AnyObject | undefined> {
    const { name, namespace, uid, resourceVersion } = live.metadata;
    const { dryRun, signal } = this.#options;
    // By default, the pods of a Job would be left behind.
    const options = {
      namespace,
      preconditions: { uid, resourceVersion },
      propagationPolicy: 'Background',
      dryRun,
      signal,
    } as const;
    const answer = await this.#api({ resource }).delete(name, { ...options, ignoreNotFound: true });
    return isTerminating(answer) ? (answer as AnyObject) : undefined;
  }

  #read({ resource, object: { metadata } }: Member): Promise<AnyObject | undefined> {
    const { signal } = this.#options;
    return this.#api({ resource }).get(metadata.name, { namespace: metadata.namespace, ignoreNotFound: true, signal });
  }

  /** Does `work` on `live`, and again on the latest object whenever that has changed meanwhile. */
  async #raced<T>(subject: Member, live: AnyObject | undefined, work: (live?: AnyObject) => Promise<T>): Promise<T> {
    for (let races = 0; ; races++) {
      try {
        return await work(races === 0 ? live : await this.#read(subject));
      } catch (error) {
        if (!hasCode(error, 'CONFLICT') || races === MOST_RACES) throw error;
      }
    }
  }

  #api({ resource }: Pick<Member, 'resource'>): ResourceApi<AnyObject> {
    return this.#cluster.api(resource as Resource<AnyObject>);
  }
}
