import { randomUUID } from 'node:crypto';
import { controllerOf, runWorkers, WorkQueue } from '../../controller/index.js';
import { callbackError, KubeError } from '../../errors/index.js';
import { equalJson } from '../../formats/index.js';
import { share } from '../../store/index.js';
import { formatTimestamp, type Clock } from '../../time/index.js';
import { onAbort } from '../../cancellation/index.js';
import { copyJson } from '../json.js';
import type { Operation, WatchOperation } from '../objects/index.js';
import {
  RECONCILE_SETTINGS,
  type Draft,
  type EngineStorage,
  type Reconciler,
  type ReconcilerOptions,
  type WithStatus,
  type StoredObjects,
} from './storage.js';

type Listener<T> = (object: T, isGone: boolean, previous?: T) => void;

/** The storage of an embedded engine. As in a cluster, a WatchOperation takes its Operations with it. */
export class MemoryStorage implements EngineStorage {
  readonly watchOperations: MemoryObjects<WatchOperation>;
  readonly operations: MemoryObjects<Operation>;

  constructor(clock: Clock) {
    this.watchOperations = new MemoryObjects(clock);
    this.operations = new MemoryObjects(clock);
    this.watchOperations.subscribe(({ metadata }, isGone) => {
      if (!isGone) return;
      for (const operation of this.operations.list()) {
        if (controllerOf(operation)?.uid === metadata.uid) void this.operations.delete(operation);
      }
    });
  }
}

/** Keeps objects as a server would: frozen JSON with a uid, a version and a generation, which finalizers can hold. */
class MemoryObjects<T extends WithStatus & { readonly spec: unknown }> implements StoredObjects<T> {
  readonly staleness = undefined;
  readonly #clock: Clock;
  readonly #objects = new Map<string, T>();
  readonly #listeners = new Set<Listener<T>>();
  #version = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get(name: string): T | undefined {
    return this.#objects.get(name);
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  subscribe(listener: Listener<T>, signal?: AbortSignal): void {
    this.#listeners.add(listener);
    onAbort(signal, () => this.#listeners.delete(listener));
    for (const object of this.list()) listener(object, false);
  }

  /** Creates an object, or replaces the spec, labels and annotations of the one with its name. */
  apply({ apiVersion, kind, metadata: { name, labels, annotations, ownerReferences }, spec }: Draft<T>): T {
    const stored = this.get(name);
    if (stored?.metadata.deletionTimestamp) {
      throw new KubeError('CONFLICT', `The ${kind} ${name} is being deleted. Apply it again when it is gone`);
    }
    const { generation = 0, ...kept } = stored?.metadata ?? {
      uid: randomUUID(),
      creationTimestamp: formatTimestamp(this.#clock.date()),
    };
    const isSame = stored && equalJson(stored.spec, copyJson({ spec }).spec);
    const metadata = { ownerReferences, ...kept, name, labels, annotations, generation: generation + (isSame ? 0 : 1) };
    return this.#store({ apiVersion, kind, ...stored, metadata, spec } as unknown as T);
  }

  create(object: Draft<T>): Promise<T | undefined> {
    return Promise.resolve(this.#objects.has(object.metadata.name) ? undefined : this.apply(object));
  }

  setStatus(object: T, status: object): Promise<T | undefined> {
    return this.#edit(object, (stored) => ({ ...stored, status }));
  }

  async setFinalizer(object: T, finalizer: string, isWanted: boolean): Promise<void> {
    await this.#edit(object, (stored) => {
      const others = stored.metadata.finalizers?.filter((other) => other !== finalizer) ?? [];
      return { ...stored, metadata: { ...stored.metadata, finalizers: isWanted ? [...others, finalizer] : others } };
    });
  }

  async delete(object: T): Promise<void> {
    await this.#edit(object, (stored) => ({
      ...stored,
      metadata: { deletionTimestamp: formatTimestamp(this.#clock.date()), ...stored.metadata },
    }));
  }

  /** Deletes whichever object has this name. */
  remove(name: string): void {
    const object = this.get(name);
    if (object) void this.delete(object);
  }

  reconciler({ concurrency, reconcile, onError }: ReconcilerOptions<T>): Reconciler {
    const queue = new WorkQueue({ clock: this.#clock, backoff: RECONCILE_SETTINGS.backoff });
    const onChange: Listener<T> = (object, _isGone, previous) => {
      const counts = !previous || previous.metadata.deletionTimestamp !== object.metadata.deletionTimestamp;
      if (counts || RECONCILE_SETTINGS.filters.some((passes) => passes(object, previous)))
        queue.add(object.metadata.name);
    };
    return {
      enqueue: ({ name }) => queue.add(name),
      run: async ({ signal }) => {
        this.subscribe(onChange, signal);
        await runWorkers(queue, { concurrency, signal }, async (key) => {
          const object = this.get(key);
          try {
            queue.done(key, object && (await reconcile(object, { signal })));
          } catch (thrown) {
            if (!signal.aborted) onError(callbackError({ role: 'The engine', kind: object?.kind, key }, thrown));
            queue.retry(key);
          }
        });
      },
    };
  }

  #edit({ metadata }: T, edit: (stored: T) => T): Promise<T | undefined> {
    const stored = this.get(metadata.name);
    return Promise.resolve(stored && stored.metadata.uid === metadata.uid ? this.#store(edit(stored)) : undefined);
  }

  #store(next: T): T {
    const { name, deletionTimestamp, finalizers } = next.metadata;
    const previous = this.get(name);
    const object = share(
      copyJson({ ...next, metadata: { ...next.metadata, resourceVersion: `${++this.#version}` } }),
      previous,
    );
    const isGone = deletionTimestamp !== undefined && !finalizers?.length;
    if (isGone) this.#objects.delete(name);
    else this.#objects.set(name, object);
    for (const listener of this.#listeners) listener(object, isGone, previous);
    return object;
  }
}
