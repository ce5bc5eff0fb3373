import { compareVersions, type KubeObject } from '../../objects/resources/index.js';
import { idOf, type TriggerEvent } from '../objects/index.js';

/** All that has happened to one object since its last Operation. */
export interface Change {
  /** Its latest known state. */
  readonly object: KubeObject;
  readonly events: readonly TriggerEvent[];
  /** It is no longer in the selection. Only the server can say whether it was deleted. */
  readonly hasLeft: boolean;
  /** Its version after the first of these events. */
  readonly firstVersion: string | undefined;
  readonly queuedAt: number;
  /** When it may run, if it has been found to be self-triggered. */
  dueAt?: number;
}

const isNumeric = (version: string | undefined): version is string => /^[1-9]\d*$/.test(version ?? '');

/**
 * The changes that wait for an Operation, oldest first and one for each object. A namesake is another object, so no
 * later event can hide a deletion.
 */
export class ChangeQueue implements Iterable<Change> {
  #entries = new Map<string, { readonly change: Change; readonly version: bigint }>();

  get size(): number {
    return this.#entries.size;
  }

  /** The last version before all that waits, or else `position`. */
  doneUpTo(position: string | undefined): string | undefined {
    if (!isNumeric(position)) return undefined;
    let done = BigInt(position);
    for (const { version } of this.#entries.values()) if (version <= done) done = version - 1n;
    return done > 0n ? String(done) : undefined;
  }

  get(object: KubeObject): Change | undefined {
    return this.#entries.get(idOf(object))?.change;
  }

  /** Merges a change with the one that waits for its object, which keeps its place. */
  add(added: Change): void {
    const waiting = this.get(added.object);
    const change = waiting ? merge(waiting, added) : added;
    this.#entries.set(idOf(change.object), {
      change,
      version: isNumeric(change.firstVersion) ? BigInt(change.firstVersion) : 0n,
    });
  }

  /** Removes and returns the change that waits for an object. */
  take(object: KubeObject): Change | undefined {
    const change = this.get(object);
    this.#entries.delete(idOf(object));
    return change;
  }

  /** Drops the changes that `isKept` refuses, and puts the rest in the order in which they happened. */
  rearrange(isKept: (change: Change) => boolean): void {
    const kept = [...this.#entries].filter(([, { change }]) => isKept(change));
    this.#entries = new Map(kept.sort(([, a], [, b]) => Number(a.version - b.version)));
  }

  *[Symbol.iterator](): Iterator<Change> {
    for (const { change } of this.#entries.values()) yield change;
  }
}

/** What is caught up on after a restart arrives after newer events, so the versions decide which is the later. */
function merge(waiting: Change, added: Change): Change {
  const order = compareVersions(added.object.metadata.resourceVersion, waiting.object.metadata.resourceVersion);
  const later = order < 0 ? waiting : added;
  return {
    object: later.object,
    events: [...new Set([...waiting.events, ...added.events])],
    // Leaving is the last thing that can happen to an object at one version.
    hasLeft: order === 0 ? waiting.hasLeft || added.hasLeft : later.hasLeft,
    firstVersion:
      compareVersions(added.firstVersion, waiting.firstVersion) < 0 ? added.firstVersion : waiting.firstVersion,
    queuedAt: Math.min(waiting.queuedAt, added.queuedAt),
  };
}
