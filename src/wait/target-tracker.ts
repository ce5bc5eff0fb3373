import type { KubeError } from '../base/errors/index.js';
import { keyOf, type KubeObject, type ObjectName, type Resource } from '../objects/resources/index.js';
import { groupBy } from './group-by.js';
import { TargetWatch } from './target-watch.js';
import { done, waiting } from './goals/index.js';
import { TrackedObject, progressOf, UNREAD, type Row, type WaitContext } from './tracked-object.js';
import type { AllMatching, Target } from './targets.js';

/** Why what a wait knows may be out of date. */
export interface Lag {
  /** Some of it has never been read. */
  readonly isSyncing: boolean;
  readonly lastError: KubeError | undefined;
}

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
  /** Objects that have left their selector, where the goal is that they are gone. */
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
    if (!this.#context.options.isOneMatchEnough) return all;
    const withoutEmpty = all.filter(({ verdict }) => verdict.message !== NO_MATCH);
    return withoutEmpty.length > 0 ? withoutEmpty : all;
  }

  /** The objects that the wait is still waiting for. */
  waiting(): TrackedObject[] {
    return [...this.#objects].filter(({ verdict }) => verdict.state === 'waiting');
  }

  /** Undefined while every watch is live. */
  lag(): Lag | undefined {
    const lagging = Array.from(this.#watches, ({ status }) => status).filter(({ state }) => state !== 'live');
    if (lagging.length === 0) return undefined;
    const isSyncing = lagging.some(({ state }) => state === 'syncing');
    return { isSyncing, lastError: lagging.find(({ lastError }) => lastError)?.lastError };
  }

  /** An object also leaves a selector when a label changes, so those that left are looked up by name. False if none has. */
  checkLeavers(): boolean {
    const leavers = this.#leavers.splice(0);
    this.#watchNamed(leavers);
    return leavers.length > 0;
  }

  #watchNamed(objects: readonly TrackedObject[]): void {
    const watchEach = (groups: Map<unknown, Group>): void => groups.forEach((group) => this.#watchGroup(group));
    for (const ofKind of groupBy(objects, ({ target }) => typeKey(target.resource)).values()) {
      const namespaces = groupBy(ofKind, ({ target }) => target.namespace);
      if (ofKind.length <= MOST_WATCHES_PER_KIND) watchEach(groupBy(ofKind, ({ target }) => keyOf(target)));
      else if (namespaces.size <= MOST_WATCHES_PER_KIND) watchEach(namespaces);
      else this.#watchGroup(ofKind, () => watchEach(namespaces));
    }
  }

  /** Opens the narrowest watch that covers all of `group`. */
  #watchGroup(group: Group, ifForbidden?: () => void): void {
    const { resource, name, namespace } = group[0].target;
    const byKey = groupBy(group, ({ target }) => keyOf(target));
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

  #watchSelection(selection: AllMatching): () => Iterable<Row> {
    const { resource, namespace, labelSelector, fieldSelector } = selection;
    const { goal, options } = this.#context;
    const matching = new Map<string, TrackedObject>();
    /** Those that match, and those that once did if their absence is the goal. */
    const shown = goal.ifAbsent ? new Map<string, TrackedObject>() : matching;
    const standIn = (verdict: Row['verdict']): Row => ({ verdict, progress: progressOf(selection, verdict) });
    const empty = standIn(options.allowEmpty || goal.ifAbsent ? done(NO_MATCH) : waiting(NO_MATCH));
    let whileEmpty = standIn(UNREAD);

    const leave = (tracked: TrackedObject): void => {
      tracked.seeAbsence();
      this.#objects.delete(tracked);
    };
    const onChange = (changed: ObjectName, object: KubeObject | undefined): void => {
      const key = keyOf(changed);
      let tracked = matching.get(key);
      if (object && !goal.ignores?.(object)) {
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
        if (goal.ifAbsent) this.#leavers.push(tracked);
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
