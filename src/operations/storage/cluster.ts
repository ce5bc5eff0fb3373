import { KubeError } from '../../base/errors/index.js';
import { parseExactly, stringifyJson } from '../../base/formats/index.js';
import type { SharedInformerFactory } from '../../caches/informer/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import { setFinalizer } from '../../controller/helpers/finalizers.js';
import { Controller, EventRecorder } from '../../controller/index.js';
import {
  CustomResourceDefinitions,
  resourceName,
  type KubeObject,
  type Resource,
} from '../../objects/resources/index.js';
import { operationResources, SCHEMA_ANNOTATION } from '../objects/index.js';
import { ignoring } from '../problem.js';
import type { EngineStorage, StoredObjects } from './storage.js';

/** Throws unless the group has this project's CRDs. Two engines on one kind would run every pipeline twice. */
export async function checkCrds(cluster: Cluster, group: string, signal: AbortSignal): Promise<void> {
  for (const name of Object.values<Resource>(operationResources(group)).map(resourceName)) {
    const crd = await cluster.api(CustomResourceDefinitions).get(name, { ignoreNotFound: true, signal });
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
  const watchOperations = customResources(informers, WatchOperations, signal);
  const operations = customResources(informers, Operations, signal);
  await Promise.all([watchOperations.cache.synced({ signal }), operations.cache.synced({ signal })]);
  const events = new EventRecorder(informers.cluster, { component: 'kube-informers-operations' });
  return { watchOperations, operations, events };
}

function customResources<T extends KubeObject>(
  informers: SharedInformerFactory,
  resource: Resource<T>,
  lifetime: AbortSignal,
): StoredObjects<T> {
  const { cluster } = informers;
  const api = cluster.api<Resource>(resource);
  const query = { dropManagedFields: true };
  return {
    // The controller shares this cache, and reports its errors.
    cache: informers.informer(resource, { ...query, signal: lifetime }).on('error', () => undefined),
    controller: (options) => new Controller<T>(informers, resource, { ...options, ...query }),
    create: (object, signal) => api.create<T>(object, { signal }).catch(ignoring('ALREADY_EXISTS')),
    setFinalizer: (object, name, isWanted, signal) =>
      setFinalizer(cluster, resource, object, name, { isWanted, signal }),
    delete: ({ metadata: { name, uid } }, signal) =>
      api.delete(name, { preconditions: { uid }, signal }).catch(ignoring('NOT_FOUND', 'CONFLICT')),

    // The client pins a reconcile's write to the uid of its object, and only that reconcile sets the status.
    setStatus({ metadata: { name } }, status, signal) {
      // A write takes a large integer only as a bigint. A function's numbers are floats, so no digits are lost here.
      const patch = [{ op: 'add', path: '/status', value: parseExactly(stringifyJson(status)) }];
      return api.patch<T>(name, patch, { subresource: 'status', signal }).catch(ignoring('NOT_FOUND', 'DELETED'));
    },
  };
}
