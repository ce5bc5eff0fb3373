import type { CacheHandle } from '../../caches/cache/index.js';
import type { CacheControllerOptions, Controller, EventRecorder } from '../../controller/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import type { Operation, WatchOperation } from '../objects/index.js';

/** The two kinds, and the events about them. */
export interface EngineStorage {
  readonly watchOperations: StoredObjects<WatchOperation>;
  readonly operations: StoredObjects<Operation>;
  /** Where events are stored, if they are. */
  readonly events?: EventRecorder;
}

/** The objects of one kind. A write to an object that is gone does nothing, and never reaches a namesake. */
export interface StoredObjects<T extends KubeObject> {
  readonly cache: CacheHandle<T>;
  /** A controller for these objects. `cache` shows what a reconcile wrote before its object's next one. */
  controller(options: CacheControllerOptions<T>): Pick<Controller, 'run' | 'enqueue'>;
  /** Resolves to `undefined` if the name is taken. */
  create(object: T, signal: AbortSignal): Promise<T | undefined>;
  /** Replaces the status, from within the object's reconcile. Resolves to `undefined` if the object is gone. */
  setStatus(object: T, status: object, signal: AbortSignal): Promise<T | undefined>;
  setFinalizer(object: T, finalizer: string, isWanted: boolean, signal: AbortSignal): Promise<unknown>;
  delete(object: T, signal: AbortSignal): Promise<unknown>;
}
