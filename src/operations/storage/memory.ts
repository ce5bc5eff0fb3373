import { randomUUID } from 'node:crypto';
import { KubeError } from '../../base/errors/index.js';
import { copyJson, equalJson } from '../../base/formats/index.js';
import { formatTimestamp } from '../../base/time/index.js';
import { MemoryCache } from '../../caches/compose/index.js';
import type { SharedInformerFactory } from '../../caches/informer/index.js';
import { Controller, controllerOf, type CacheControllerOptions } from '../../controller/index.js';
import type { Operation, WatchOperation } from '../objects/index.js';
import type { EngineStorage, StoredObjects } from './storage.js';

/** The storage of an embedded engine. As in a cluster, a WatchOperation takes its Operations with it. */
export class MemoryStorage implements EngineStorage {
  readonly watchOperations: MemoryObjects<WatchOperation>;
  readonly operations: MemoryObjects<Operation>;

  constructor(informers: SharedInformerFactory) {
    this.watchOperations = new MemoryObjects(informers, 'watchoperation');
    this.operations = new MemoryObjects(informers, 'operation');
    this.watchOperations.cache.on('delete', ({ metadata }) => {
      for (const operation of this.operations.cache.list()) {
        if (controllerOf(operation)?.uid === metadata.uid) void this.operations.delete(operation);
      }
    });
  }
}

/** Keeps objects as a server would: as JSON with a uid, a version and a generation, which finalizers can hold. */
class MemoryObjects<T extends Operation | WatchOperation> implements StoredObjects<T> {
  readonly cache: MemoryCache<T>;
  readonly #informers: SharedInformerFactory;
  #version = 0;

  constructor(informers: SharedInformerFactory, name: string) {
    this.cache = new MemoryCache<T>([], { name, namespaced: false });
    this.#informers = informers;
  }

  controller(options: CacheControllerOptions<T>): Controller<T> {
    return new Controller(this.#informers, this.cache, options);
  }

  /** Creates an object, or replaces the spec, labels and annotations of the one with its name. */
  apply({ apiVersion, kind, metadata: { name, labels, annotations, ownerReferences }, spec }: T): T {
    const stored = this.cache.get(name);
    if (stored?.metadata.deletionTimestamp) {
      throw new KubeError('CONFLICT', `The ${kind} ${name} is being deleted. Apply it again when it is gone`);
    }
    const { generation = 0, ...kept } = stored?.metadata ?? { uid: randomUUID(), creationTimestamp: this.#now() };
    const isSame = stored && equalJson(stored.spec, spec);
    const metadata = { ownerReferences, ...kept, name, labels, annotations, generation: generation + (isSame ? 0 : 1) };
    return this.#store({ apiVersion, kind, ...stored, metadata, spec } as T);
  }

  create(object: T): Promise<T | undefined> {
    return Promise.resolve(this.cache.get(object.metadata.name) ? undefined : this.apply(object));
  }

  setStatus(object: T, status: object): Promise<T | undefined> {
    return this.#edit(object, (stored) => ({ ...stored, status }));
  }

  setFinalizer(object: T, finalizer: string, isWanted: boolean): Promise<unknown> {
    return this.#edit(object, (stored) => {
      const others = stored.metadata.finalizers?.filter((other) => other !== finalizer) ?? [];
      return { ...stored, metadata: { ...stored.metadata, finalizers: isWanted ? [...others, finalizer] : others } };
    });
  }

  delete(object: Pick<T, 'metadata'>): Promise<unknown> {
    const deletionTimestamp = this.#now();
    return this.#edit(object, (stored) => ({ ...stored, metadata: { deletionTimestamp, ...stored.metadata } }));
  }

  #edit({ metadata }: Pick<T, 'metadata'>, edit: (stored: T) => T): Promise<T | undefined> {
    const stored = this.cache.get(metadata.name);
    return Promise.resolve(stored && stored.metadata.uid === metadata.uid ? this.#store(edit(stored)) : undefined);
  }

  #store(next: T): T {
    const { name, deletionTimestamp, finalizers } = next.metadata;
    const object = copyJson({ ...next, metadata: { ...next.metadata, resourceVersion: `${++this.#version}` } });
    if (deletionTimestamp && !finalizers?.length) this.cache.delete(name);
    else this.cache.set(object);
    return object;
  }

  #now(): string {
    return formatTimestamp(this.#informers.cluster.clock.date());
  }
}
