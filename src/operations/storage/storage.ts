import {
  annotationsChanged,
  generationChanged,
  type EventRecorder,
  type ReconcileResult,
} from '../../controller/index.js';
import type { KubeError } from '../../errors/index.js';
import type { KubeObject } from '../../resources/index.js';
import type { Operation, WatchOperation } from '../objects/index.js';

/** Where WatchOperations and Operations are kept. It is all that differs between an embedded engine and one in the cluster. */
export interface EngineStorage {
  readonly watchOperations: StoredObjects<WatchOperation>;
  readonly operations: StoredObjects<Operation>;
  /** Where events are stored, if they are. */
  readonly events?: Pick<EventRecorder, 'normal' | 'warning' | 'close'>;
}

/** An object with a status. */
export type WithStatus = KubeObject & { readonly status?: object };

/** An object that is not stored yet. */
export type Draft<T> = Omit<T, 'status'>;

/** The objects of one kind. A write to an object that is gone does nothing, and never reaches a namesake. */
export interface StoredObjects<T extends WithStatus> {
  /** Why `get` and `list` may be out of date, while they may. */
  readonly staleness: KubeError | undefined;
  get(name: string): T | undefined;
  list(): T[];
  /** Calls `listener` with each object that is stored, changed or gone, until `signal` aborts. */
  subscribe(listener: (object: T, isGone: boolean) => void, signal: AbortSignal): void;
  /** Resolves to `undefined` if the name is taken. */
  create(object: Draft<T>, signal: AbortSignal): Promise<T | undefined>;
  /** Replaces the status. Resolves to `undefined` if the object is gone. */
  setStatus(object: T, status: NonNullable<T['status']>, signal: AbortSignal): Promise<T | undefined>;
  setFinalizer(object: T, finalizer: string, isWanted: boolean, signal: AbortSignal): Promise<void>;
  delete(object: T, signal: AbortSignal): Promise<void>;
  /** A controller for these objects. `get` and `list` show what a reconcile wrote before its object's next one. */
  reconciler(options: ReconcilerOptions<T>): Reconciler;
}

/** What to do for each object, and for how many at a time. */
export interface ReconcilerOptions<T> {
  readonly concurrency: number;
  readonly reconcile: (object: T, context: { readonly signal: AbortSignal }) => Promise<ReconcileResult>;
  readonly onError: (error: KubeError) => void;
}

/** The part of `Controller` that the engine uses. */
export interface Reconciler {
  run(options: { readonly signal: AbortSignal }): Promise<void>;
  enqueue(object: { readonly name: string }): void;
}

/** Only the engine writes a status, so a change to one needs no reconcile, and must not cut a backoff short. */
export const RECONCILE_SETTINGS = {
  filters: [generationChanged, annotationsChanged],
  backoff: { initialMs: 1000, maxMs: 60_000 },
};
