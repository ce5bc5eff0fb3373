// Ties one reconcile to the very object that it was given, and not to its name.
import type { Scope } from '../base/cancellation/index.js';
import { KubeError } from '../base/errors/index.js';
import type { Cluster, Subject } from '../client/cluster/index.js';
import { keyOf, resourceName, type KubeObject, type Resource } from '../objects/resources/index.js';
import { readLive } from './deletion.js';

/** Where the objects of a controller live. */
export interface Home {
  readonly cluster: Cluster;
  /** Undefined for the values of a derived cache. */
  readonly resource: Resource | undefined;
  readonly cached: Subject['cached'];
}

/** Throws if a child must not be created in that namespace now. */
type Guard = (namespace: string | undefined) => void;

/** The object of a running reconcile. The client holds the reconcile's writes to it. */
export class ReconcileSubject implements Subject {
  readonly server: string;
  readonly resource: Resource | undefined;
  readonly cached: Subject['cached'];
  object: KubeObject;
  base: object;
  expectsDeletion = false;
  sawSecrets = false;
  /** Set once the object is known to be gone. */
  loss: KubeError | undefined;
  readonly #cluster: Cluster;
  readonly #scope: Scope;
  /** By the name of the children's resource. */
  #guards: Map<string, Guard> | undefined;

  /** `scope` is the reconcile's. */
  constructor({ cluster, resource, cached }: Home, object: KubeObject, scope: Scope) {
    this.server = cluster.server;
    this.resource = resource;
    this.cached = cached;
    this.object = this.base = object;
    this.#cluster = cluster;
    this.#scope = scope;
  }

  async exists(): Promise<boolean> {
    const { resource, object } = this;
    return (
      resource !== undefined && (await readLive(this.#cluster, resource, object, this.#scope.signal)) !== undefined
    );
  }

  /** The first guard for a resource stays, since the reconcile may still act on its first look. */
  guardChildren(resource: Resource, guard: Guard): void {
    const guards = (this.#guards ??= new Map<string, Guard>());
    if (!guards.has(resourceName(resource))) guards.set(resourceName(resource), guard);
  }

  checkNewChild(resource: Resource, namespace: string | undefined): void {
    this.#guards?.get(resourceName(resource))?.(namespace);
  }

  abandon(): KubeError {
    const { kind, metadata } = this.object;
    const key = keyOf(metadata);
    const message = `The ${kind} ${key} was deleted, and its reconcile does not write to a new one of that name`;
    this.loss ??= new KubeError('DELETED', message, { key });
    if (!this.expectsDeletion) this.#scope.abort(this.loss);
    return this.loss;
  }

  /**
   * Hears that an object has left the cache. If that has a selector, only the server can tell whether the object was
   * deleted. One that has merely stopped matching, perhaps by this reconcile's own write, is reconciled to the end.
   */
  async onLeft({ metadata }: KubeObject, isSurelyDeleted: boolean): Promise<void> {
    if (!this.resource || this.expectsDeletion || metadata.uid !== this.object.metadata.uid) return;
    if (isSurelyDeleted || !(await this.exists().catch(() => true))) this.abandon();
  }
}
