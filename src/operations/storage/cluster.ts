import type { Cluster, ResourceApi } from '../../cluster/index.js';
import { addFinalizer, Controller, EventRecorder, removeFinalizer } from '../../controller/index.js';
import { hasCode, KubeError } from '../../errors/index.js';
import type { Informer, SharedInformerFactory } from '../../informer/index.js';
import { CustomResourceDefinitions, resourceName, type Manifest, type Resource } from '../../resources/index.js';
import { onAbort } from '../../cancellation/index.js';
import { withBigInts } from '../json.js';
import { operationResources, SCHEMA_ANNOTATION } from '../objects/index.js';
import { ignoring } from '../problem.js';
import {
  RECONCILE_SETTINGS,
  type Draft,
  type EngineStorage,
  type Reconciler,
  type ReconcilerOptions,
  type WithStatus,
  type StoredObjects,
} from './storage.js';

/** Throws unless the group has this project's CRDs. Two engines on one kind would run every pipeline twice. */
export async function checkCrds(cluster: Cluster, group: string, signal: AbortSignal): Promise<void> {
  for (const name of Object.values<Resource>(operationResources(group)).map(resourceName)) {
    const crd = await cluster.api(CustomResourceDefinitions).get(name, { signal }).catch(ignoring('NOT_FOUND'));
    if (!crd) {
      const install = `kube-informers operations crds --group ${group} | kubectl apply -f -`;
      throw new KubeError('UNKNOWN_RESOURCE', `The CRD ${name} is not installed. Install it with: ${install}`);
    }
    if (!crd.metadata.annotations?.[SCHEMA_ANNOTATION]) {
      const advice = 'If Crossplane is installed, it runs these objects itself. Choose another group';
      throw new KubeError('INVALID_CONFIG', `The CRD ${name} is not one of kube-informers. ${advice}`);
    }
  }
}

/** Stores the objects as custom resources in `group`, and caches them until `signal` aborts. */
export async function openClusterStorage(
  informers: SharedInformerFactory,
  group: string,
  signal: AbortSignal,
): Promise<EngineStorage> {
  await checkCrds(informers.cluster, group, signal);
  const { WatchOperations, Operations } = operationResources(group);
  const watchOperations = new ClusterObjects(informers, WatchOperations, signal);
  const operations = new ClusterObjects(informers, Operations, signal);
  await Promise.all([watchOperations.informer.synced({ signal }), operations.informer.synced({ signal })]);
  const events = new EventRecorder(informers.cluster, { component: 'kube-informers-operations' });
  return { watchOperations, operations, events };
}

class ClusterObjects<T extends WithStatus> implements StoredObjects<T> {
  readonly informer: Informer<T>;
  readonly #informers: SharedInformerFactory;
  readonly #resource: Resource<T>;
  readonly #api: ResourceApi<T>;

  constructor(informers: SharedInformerFactory, resource: Resource<T>, signal: AbortSignal) {
    this.#informers = informers;
    this.#resource = resource;
    this.#api = informers.cluster.api(resource);
    // The reconciler shares this cache, and reports its errors.
    this.informer = informers.informer(resource, { dropManagedFields: true, signal }).on('error', () => undefined);
  }

  get staleness(): KubeError | undefined {
    return this.informer.status.lastError;
  }

  get(name: string): T | undefined {
    return this.informer.get(name);
  }

  list(): T[] {
    return this.informer.list();
  }

  subscribe(listener: (object: T, isGone: boolean) => void, signal: AbortSignal): void {
    const onStored = (object: T): void => listener(object, false);
    const onGone = (object: T): void => listener(object, true);
    this.informer.on('add', onStored).on('update', onStored).on('delete', onGone);
    onAbort(signal, () => this.informer.off('add', onStored).off('update', onStored).off('delete', onGone));
  }

  create(object: Draft<T>, signal: AbortSignal): Promise<T | undefined> {
    return this.#api.create(object as unknown as Manifest<T>, { signal }).catch(ignoring('ALREADY_EXISTS'));
  }

  async setStatus({ metadata: { name, uid } }: T, status: object, signal: AbortSignal): Promise<T | undefined> {
    const patch = [
      { op: 'test', path: '/metadata/uid', value: uid },
      { op: 'add', path: '/status', value: withBigInts(status) },
    ];
    try {
      return await this.#api.patch(name, patch, { subresource: 'status', signal }).catch(ignoring('NOT_FOUND'));
    } catch (error) {
      if (!hasCode(error, 'INVALID')) throw error;
      // A failed test of the uid has the same code as an invalid status. The engine has the right to list, not to get.
      const { items } = await this.#api.list({ fieldSelector: { 'metadata.name': name }, signal });
      if (items.some(({ metadata }) => metadata.uid === uid)) throw error;
      return undefined;
    }
  }

  async setFinalizer(object: T, finalizer: string, isWanted: boolean, signal: AbortSignal): Promise<void> {
    const edit = isWanted ? addFinalizer : removeFinalizer;
    await edit(this.#informers.cluster, this.#resource, object, finalizer, { signal });
  }

  async delete({ metadata: { name, uid } }: T, signal: AbortSignal): Promise<void> {
    await this.#api.delete(name, { preconditions: { uid }, signal }).catch(ignoring('NOT_FOUND', 'CONFLICT'));
  }

  reconciler(options: ReconcilerOptions<T>): Reconciler {
    return new Controller(this.#informers, this.#resource, {
      ...options,
      ...RECONCILE_SETTINGS,
      dropManagedFields: true,
    });
  }
}
