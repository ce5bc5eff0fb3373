import { PAGE_SIZE, readList, toCollection } from '../../cluster/index.js';
import { addFinalizer, removeFinalizer } from '../../controller/index.js';
import { hasCode } from '../../errors/index.js';
import { equalJson } from '../../formats/index.js';
import { resourceName, type KubeObject, type Resource } from '../../resources/index.js';
import {
  describe,
  holdFinalizer,
  idOf,
  operationName,
  outcomeOf,
  refTo,
  releaseFinalizer,
  type HoldScope,
  type Operation,
  type WatchOperationSpec,
} from '../objects/index.js';
import { fetchObject } from '../pipeline/index.js';
import { Problem } from '../problem.js';
import type { Backlog } from './backlog.js';
import type { Pass } from './pass.js';
import type { Watch } from './watch.js';

/** How many finalizers one pass puts on or takes off. Each write is an event, which brings on the next pass. */
const WRITES_PER_PASS = 25;

/** Whether an Operation is for a deletion that is still held. It is the only record of how far that has come. */
export function isHolding({ owner }: Pass, watch: Watch, { spec: { trigger } }: Operation): boolean {
  return (
    trigger?.event === 'Deleted' && (watch.find(trigger)?.metadata.finalizers?.includes(holdFinalizer(owner)) ?? false)
  );
}

/**
 * Keeps a WatchOperation's finalizer on the objects that it selects, and on no others. Before the first goes on, the
 * WatchOperation gets a finalizer of its own and notes in `status.holding` where to look, so that no crash strands one.
 */
export class Holds {
  /** The next `status.holding`. */
  scope: HoldScope | undefined;
  /** The objects that have left the selection, and may carry the finalizer. */
  readonly #strays = new Map<string, KubeObject>();
  /** Objects whose write has failed go last, so that they cannot keep the others waiting. */
  readonly #refused = new WeakSet<KubeObject>();
  #swept: { readonly watch: Watch; readonly wanted: HoldScope | undefined } | undefined;

  constructor(scope: HoldScope | undefined) {
    this.scope = scope;
  }

  readonly onLeft = (object: KubeObject): void => {
    if (this.scope) this.#strays.set(idOf(object), object);
  };

  /** Holds what should be, queues the deletions that are held, and releases the rest. */
  async maintain(pass: Pass, watch: Watch, backlog: Backlog): Promise<void> {
    const wanted = wantedBy(watch.spec);
    // Not before a watch is ready: a scope that the engine may not list could never be swept, and so never be left.
    this.scope ??= wanted;
    await setOwnFinalizer(pass, this.scope !== undefined);
    if (this.#swept?.watch !== watch || !equalJson(this.#swept.wanted, wanted)) {
      const isKept = (object: KubeObject): boolean => wanted !== undefined && watch.find(object.metadata) !== undefined;
      if (this.scope) await sweep(pass, this.scope, isKept);
      this.#swept = { watch, wanted };
      this.scope = wanted;
    }
    const isRecorded = equalJson(pass.owner.status?.holding, wanted);
    if (!isRecorded) pass.returnAt(0);

    await this.#each(pass, [...this.#strays.values()], 'release', async (stray) => {
      // The event shows the object as it was before it left.
      const current = await fetchObject(
        pass.context.cluster,
        { ...refTo(stray), uid: stray.metadata.uid },
        pass.signal,
      );
      if (current && !watch.find(current.metadata)) await release(pass, watch.resource, current);
      this.#strays.delete(idOf(stray));
      pass.returnAt(0);
    });
    const waiting = watch.inState('waiting');
    const done = wanted
      ? waiting.filter((object) => review(pass, watch, backlog, object))
      : [...waiting, ...watch.inState('held')];
    await this.#each(pass, done, 'release', (object) => release(pass, watch.resource, object));
    await this.#each(pass, wanted && isRecorded ? watch.inState('unheld') : [], 'hold', (object) =>
      addFinalizer(pass.context.cluster, watch.resource, object, holdFinalizer(pass.owner), { signal: pass.signal }),
    );
  }

  /** Releases every object, and then the WatchOperation. */
  async releaseAll(pass: Pass): Promise<void> {
    if (this.scope) await sweep(pass, this.scope, () => false);
    await setOwnFinalizer(pass, false);
  }

  async #each(
    pass: Pass,
    objects: KubeObject[],
    verb: string,
    write: (object: KubeObject) => Promise<unknown>,
  ): Promise<void> {
    const untried = objects.filter((object) => !this.#refused.has(object));
    for (const object of [...untried, ...objects.filter((other) => this.#refused.has(other))].slice(
      0,
      WRITES_PER_PASS,
    )) {
      const problems = pass.problems.length;
      await pass.attempt('HoldDeletion', `Cannot ${verb} ${describe(refTo(object))}`, () => write(object));
      if (pass.problems.length > problems) this.#refused.add(object);
    }
  }
}

function wantedBy({ holdDeletion, watch: { apiVersion, kind, namespace } }: WatchOperationSpec): HoldScope | undefined {
  return holdDeletion ? { apiVersion, kind, ...(namespace && { namespace }) } : undefined;
}

async function setOwnFinalizer({ context, owner, signal }: Pass, isWanted: boolean): Promise<void> {
  const finalizer = releaseFinalizer(owner);
  if ((owner.metadata.finalizers?.includes(finalizer) ?? false) === isWanted) return;
  await context.ledger.watchOperations.setFinalizer(owner, finalizer, isWanted, signal);
}

function release({ context, owner, signal }: Pass, resource: Resource, object: KubeObject): Promise<void> {
  return removeFinalizer(context.cluster, resource, object, holdFinalizer(owner), { signal });
}

/** Whether a held deletion may go ahead. One without an Operation is queued, so deleting a failed one tries again. */
function review(pass: Pass, watch: Watch, backlog: Backlog, object: KubeObject): boolean {
  if (backlog.get(object)?.events.includes('Deleted')) return false;
  const operation = pass.find(operationName(pass.owner, object, true));
  if (!operation) {
    const firstVersion = object.metadata.resourceVersion;
    backlog.add({
      object,
      events: ['Deleted'],
      hasLeft: false,
      firstVersion,
      queuedAt: pass.context.cluster.clock.now(),
    });
    return false;
  }
  if (outcomeOf(operation) === 'failed') pass.problems.push(stillHeld(pass, watch.resource, object, operation));
  return outcomeOf(operation) === 'succeeded';
}

/** Quotes a word for a shell. Some kinds allow nearly any name. */
const quote = (word: string): string => (/^\w[\w.-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

function stillHeld({ owner }: Pass, resource: Resource, object: KubeObject, operation: Operation): Problem {
  const { name, namespace, finalizers = [] } = object.metadata;
  const value = holdFinalizer(owner);
  const path = `/metadata/finalizers/${finalizers.indexOf(value)}`;
  const patch = JSON.stringify([
    { op: 'test', path, value },
    { op: 'remove', path },
  ]);
  const words = [
    'kubectl patch',
    ...(namespace ? ['-n', namespace] : []),
    '--type json -p',
    quote(patch),
    '--',
    resourceName(resource),
    quote(name),
  ];
  const what = `The deletion of ${describe(refTo(object))} stays held, as the Operation ${operation.metadata.name} has failed`;
  const advice = `To try again, delete that Operation. To release the object, run: ${words.join(' ')}`;
  return new Problem('DeletionHeld', 'FUNCTION_FAILED', `${what}. ${advice}`);
}

/** Asks the server for every object in `scope` that has the finalizer, and releases those that are not to be kept. */
async function sweep(
  pass: Pass,
  { namespace, ...type }: HoldScope,
  isKept: (object: KubeObject) => boolean,
): Promise<void> {
  const { context, owner, signal } = pass;
  try {
    const resource = await context.cluster.resolve(type, { signal });
    const collection = toCollection(resource, { namespace, metadataOnly: true });
    const held: KubeObject[] = [];
    await readList(context.cluster.client, collection, { pageSize: PAGE_SIZE, signal }, (item) => {
      const object = item as unknown as KubeObject;
      if (object.metadata.finalizers?.includes(holdFinalizer(owner))) held.push(object);
    });
    for (const object of held) if (!isKept(object)) await release(pass, resource, object);
  } catch (error) {
    // A kind that does not exist has no objects.
    if (!hasCode(error, 'UNKNOWN_RESOURCE', 'TYPE_MISSING', 'INVALID_ARGUMENT')) throw error;
  }
}
