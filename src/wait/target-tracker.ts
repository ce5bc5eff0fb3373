import type { KubeError } from '../errors/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { keyOf, type KubeObject, type ObjectName, type Resource } from '../resources/index.js';
import { TargetWatch } from './target-watch.js';
import { DELETION, done, waiting } from './goals/index.js';
import { TrackedObject, progressOf, UNREAD, type WaitContext } from './tracked-object.js';
import type { OneObject, Selection, Target } from './targets.js';

/** One line of a wait: an object, or a selector that has none. */
export type Row = Pick<TrackedObject, 'object' | 'verdict' | 'progress'>;

/** Up to this many objects of a kind are watched by name, which asks the least of the server and of the user's role. */
const MOST_WATCHES_PER_KIND = 8;
const NO_MATCH = 'nothing matches';

/** The objects of a wait, and the watches that keep them current. */
export class TargetTracker {
  readonly #context: WaitContext;
  /** Every object that is part of the wait just now. */
  readonly #objects = new Set<TrackedObject>();
  readonly #watches = new Set<TargetWatch>();
  /** For each target, its rows now. */
  readonly #rows: (() => Iterable<Row>)[];
  /** Objects of a wait for deletion that have left their selector. */
  readonly #leavers: TrackedObject[] = [];

  constructor(context: WaitContext, targets: readonly Target[]) {
    this.#context = context;
    const named = new Map<string, TrackedObject>();
    this.#rows = targets.flatMap((target) => {
      if (target.name === undefined) return this.#watchSelection(target);
      const key = `${typeKey(target.resource)} ${keyOf(target)}`;
      if (named.has(key)) return [];
      const tracked = new TrackedObject(target, context);
      named.set(key, tracked);
      this.#objects.add(tracked);
      return () => [tracked];
    });
    this.#watchNamed([...named.values()]);
  }

  /** In the order of the targets. */
  rows(): Row[] {
    // This runs for every report, where `flatMap` is many times slower.
    const all: Row[] = [];
    for (const rows of this.#rows) for (const row of rows()) all.push(row);
    return all;
  }

  /** The objects that the wait is still waiting for. */
  waiting(): TrackedObject[] {
    return [...this.#objects].filter(({ verdict }) => verdict.state === 'waiting');
  }

  /** The status of every watch that is not live. */
  lagging(): CacheStatus[] {
    return Array.from(this.#watches, ({ status }) => status).filter(({ state }) => state !== 'live');
  }

  /** Asks the server again about whatever makes a success doubtful. Says whether there was any such thing. */
  doubleCheck(): boolean {
    // A watch that has resumed can only guess that it has replayed its gap, and so may lag behind the others.
    const resumed = this.#watches.size > 1 ? [...this.#watches].filter(({ status }) => status.reconnects > 0) : [];
    for (const watch of resumed) watch.restart();
    // An object also leaves a selector when a label changes.
    const leavers = this.#leavers.splice(0);
    this.#watchNamed(leavers);
    return resumed.length + leavers.length > 0;
  }

  #watchNamed(objects: readonly TrackedObject[]): void {
    for (const ofKind of groupBy(objects, ({ resource }) => typeKey(resource))) {
      const namespaces = groupBy(ofKind, ({ namespace }) => namespace);
      const watchEach = (groups: readonly Group[]): void => groups.forEach((group) => this.#watchGroup(group));
      if (ofKind.length <= MOST_WATCHES_PER_KIND) watchEach(groupBy(ofKind, keyOf));
      else if (namespaces.length <= MOST_WATCHES_PER_KIND) watchEach(namespaces);
      else this.#watchGroup(ofKind, () => watchEach(namespaces));
    }
  }

  /** Opens the narrowest watch that covers all of `group`. */
  #watchGroup(group: Group, ifForbidden?: () => void): void {
    const { resource, name, namespace } = group[0].target;
    const byKey = new Map(groupBy(group, keyOf).map((same) => [keyOf(same[0].target), same]));
    const query = {
      namespace: group.every(({ target }) => target.namespace === namespace) ? namespace : undefined,
      fieldSelector: group.every(({ target }) => target.name === name) ? { 'metadata.name': name } : undefined,
      keys: new Set(byKey.keys()),
    };
    const watch = new TargetWatch(this.#context, resource, query, {
      onLive(objects) {
        const present = new Map(objects.map((object) => [keyOf(object.metadata), object]));
        for (const tracked of group) tracked.seeNamed(present.get(keyOf(tracked.target)));
      },
      onChange: (changed, object) => byKey.get(keyOf(changed))?.forEach((tracked) => tracked.seeNamed(object)),
      onRefusal: (error: KubeError) => {
        if (!ifForbidden || error.code !== 'FORBIDDEN') throw error;
        this.#watches.delete(watch);
        watch.stop();
        ifForbidden();
      },
    });
    this.#watches.add(watch);
  }

  #watchSelection(selection: Selection): () => Iterable<Row> {
    const { resource, namespace, labelSelector, fieldSelector } = selection;
    const isDeletion = this.#context.goal === DELETION;
    const matching = new Map<string, TrackedObject>();
    /** Those that match, and in a wait for deletion those that once did. */
    const shown = isDeletion ? new Map<string, TrackedObject>() : matching;
    const standIn = (verdict: Row['verdict']): Row => ({
      object: undefined,
      verdict,
      progress: progressOf(selection, verdict),
    });
    const empty = standIn(this.#context.options.allowEmpty || isDeletion ? done(NO_MATCH) : waiting(NO_MATCH));
    let whileEmpty = standIn(UNREAD);

    const leave = (tracked: TrackedObject): void => {
      tracked.leave();
      this.#objects.delete(tracked);
    };
    const onChange = (changed: ObjectName, object: KubeObject | undefined): void => {
      const key = keyOf(changed);
      let tracked = matching.get(key);
      if (object && !this.#context.goal.ignores?.(object)) {
        const { name, namespace, uid } = object.metadata;
        if (!tracked || tracked.target.uid !== uid) {
          if (tracked) leave(tracked);
          tracked = new TrackedObject({ resource, name, namespace, uid }, this.#context);
        }
        this.#objects.add(tracked);
        matching.set(key, tracked);
        shown.set(key, tracked);
        tracked.seeMatching(object);
      } else if (tracked) {
        matching.delete(key);
        leave(tracked);
        if (isDeletion) this.#leavers.push(tracked);
      }
    };
    const onLive = (objects: readonly KubeObject[]): void => {
      whileEmpty = empty;
      const present = new Set(objects.map(({ metadata }) => keyOf(metadata)));
      for (const [key, { target }] of matching) if (!present.has(key)) onChange(target, undefined);
      for (const object of objects) onChange(object.metadata, object);
    };
    this.#watches.add(
      new TargetWatch(this.#context, resource, { namespace, labelSelector, fieldSelector }, { onLive, onChange }),
    );
    return () => (shown.size > 0 ? shown.values() : [whileEmpty]);
  }
}

type Group = [TrackedObject, ...TrackedObject[]];

const typeKey = ({ apiVersion, plural }: Resource): string => `${apiVersion} ${plural}`;

function groupBy(objects: readonly TrackedObject[], toKey: (target: OneObject) => string | undefined): Group[] {
  const groups = new Map<string | undefined, Group>();
  for (const tracked of objects) {
    const key = toKey(tracked.target);
    if (!groups.get(key)?.push(tracked)) groups.set(key, [tracked]);
  }
  return [...groups.values()];
}
