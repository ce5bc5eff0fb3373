import assert from 'node:assert/strict';
import type { Clock, Informer, KubeObject, WatchEvent } from 'kube-informers';
import type { ConsumerKind } from './model-steps.js';

export const keyOf = ({ metadata }: KubeObject) => `${metadata.namespace}/${metadata.name}`;
export const versionOf = ({ metadata }: KubeObject) => Number(metadata.resourceVersion);

/** What a consumer may do to the run that it is part of. */
export interface Surroundings {
  readonly clock: Clock;
  /** Resolves at the end of the run, when slow and blocked consumers are to catch up. */
  readonly released: Promise<void>;
  addConsumers(): void;
}

/** Reads one handle, well or badly, and writes down what it hears. */
export class Consumer {
  readonly kind: ConsumerKind;
  readonly events: WatchEvent<KubeObject>[] = [];
  /** The key of each event on which it has thrown or rejected. */
  readonly failedKeys: string[] = [];
  /** Whether its loop has ended. A listener has none. */
  hasEnded = true;
  /** Kept for later, since the library shields itself from what a consumer throws. */
  readonly #violations: string[] = [];
  readonly #informer: Informer;

  constructor(kind: ConsumerKind, informer: Informer, surroundings: Surroundings) {
    this.kind = kind;
    this.#informer = informer;
    if (kind.includes('listener')) this.#listen(surroundings);
    else this.#iterate(surroundings).catch((error) => this.#violations.push(`the loop threw ${error}`));
  }

  /** Checks that each key has a true history, and returns the objects that the consumer believes to exist. */
  replay(): KubeObject[] {
    assert.deepEqual(this.#violations, []);
    const held = new Map<string, KubeObject>();
    const newest = new Map<string, number>();
    for (const event of this.events) {
      const { type, object } = event;
      const key = keyOf(object);
      const before = held.get(key);
      const check = (holds: boolean, problem: string): void => {
        if (!holds) assert.fail(`The ${this.kind} heard ${type} ${key} at ${versionOf(object)}, ${problem}`);
      };
      check(versionOf(object) >= (newest.get(key) ?? 0), 'a step back');
      if (type === 'ADDED') check(!before, 'which it had already');
      else check(before?.metadata.uid === object.metadata.uid, 'but no add of that uid');
      if (event.type === 'MODIFIED') {
        check(event.previous === before, 'with a previous that it had not heard last');
        check(event.resync ? object === before : versionOf(object) > versionOf(before!), 'which is no change');
      }
      newest.set(key, versionOf(object));
      if (type === 'DELETED') held.delete(key);
      else held.set(key, object);
    }
    return [...held.values()];
  }

  #listen({ addConsumers }: Surroundings): void {
    const informer = this.#informer;
    let changes = 0;
    const hear = (event: WatchEvent<KubeObject>): unknown => {
      this.#record(event, this.#isStopped);
      const { name, namespace } = event.object.metadata;
      const cached = informer.get(name, { namespace });
      const isGone = cached?.metadata.uid !== event.object.metadata.uid;
      if (event.type === 'DELETED' ? !isGone : cached !== event.object) {
        this.#violations.push(`heard ${event.type} ${keyOf(event.object)} before the cache had changed`);
      }
      const isChange = !name.startsWith('ballast') && !('resync' in event);
      if (!isChange) return;
      changes++;
      if (this.kind === 'listener that adds consumers' && changes % 3 === 1 && changes < 9) addConsumers();
      if (this.kind === 'listener that stops its handle' && changes === 5) informer.stop();
      if (this.kind !== 'throwing listener' && this.kind !== 'rejecting listener') return;
      this.failedKeys.push(keyOf(event.object));
      if (this.kind === 'throwing listener') throw new Error('on purpose');
      return Promise.reject(new Error('on purpose'));
    };
    informer
      .on('update', (object, previous, { resync, ...key }) =>
        hear({ type: 'MODIFIED', object, previous, ...key, ...(resync && { resync }) }),
      )
      .on('delete', (object, details) => hear({ type: 'DELETED', object, ...details }))
      .on('add', (object, key) => hear({ type: 'ADDED', object, ...key }));
  }

  async #iterate({ clock, released }: Surroundings): Promise<void> {
    this.hasEnded = false;
    // A promise that has been resolved cannot be taken back, so what counts is when the loop asked for the event.
    let askedAfterStop = this.#isStopped;
    for await (const event of this.#informer.events()) {
      this.#record(event, askedAfterStop);
      if (this.kind === 'blocked iterator') await released;
      if (this.kind === 'slow iterator') {
        let cancel = (): void => {};
        await Promise.race([new Promise<void>((resolve) => (cancel = clock.after(2_000, resolve))), released]);
        cancel();
      }
      askedAfterStop = this.#isStopped;
    }
    this.hasEnded = true;
  }

  get #isStopped(): boolean {
    return this.#informer.status.state === 'stopped';
  }

  #record(event: WatchEvent<KubeObject>, isAfterStop: boolean): void {
    if (isAfterStop)
      this.#violations.push(`the ${this.kind} heard ${event.type} ${keyOf(event.object)} after the stop`);
    this.events.push(event);
  }
}
