import {
  ConfigMaps,
  CustomResourceDefinitions,
  defineResource,
  Deployments,
  Pods,
  StatefulSets,
  type AnyObject,
  type Cluster,
  type Container,
  type CustomResourceDefinition,
  type DeepPartial,
  type Deployment,
  type KubeObject,
  type Manifest,
  type MergePatch,
  type MetadataOf,
  type ObjectOf,
  type Pod,
  type PodSpec,
  type Resource,
  type ResourceApi,
  type Scale,
  type StatefulSet,
} from 'kube-informers';
import { typeOf } from './same.js';

export interface Bar extends KubeObject {
  readonly spec: { readonly size: 'small' | 'large'; readonly id: number };
  readonly status?: { readonly phase: 'Up' | 'Down'; readonly since?: string };
}
export interface BarInput extends KubeObject {
  readonly spec: { readonly size?: 'small' | 'large'; readonly id: number };
}
const definition = { group: 'example.com', version: 'v1', kind: 'Bar', plural: 'bars', namespaced: true };
export const Bars = defineResource<Bar, BarInput>(definition);
const metadata = { name: 'a' };

export async function wrongTypesAreRefused(cluster: Cluster) {
  const api = cluster.api(Deployments);
  typeOf(await api.patch('web', { spec: { replicas: 3 } })).is<Deployment>();
  // @ts-expect-error text for a number
  await api.patch('web', { spec: { replicas: '3' } });
  // @ts-expect-error in an array
  await api.patch('web', { spec: { template: { spec: { containers: [{ name: 'app', image: true }] } } } });
  // @ts-expect-error an object for an array
  await api.patch('web', { metadata: { finalizers: { a: 'b' } } });
  // @ts-expect-error in a map
  await api.patch('web', { metadata: { labels: { ready: true } } });
  // @ts-expect-error in an apply
  await api.apply({ metadata, spec: { replicas: '3' } });
  // @ts-expect-error a field that the kind lacks, in an apply
  await api.apply({ metadata, spec: { replcas: 3 } });
  // @ts-expect-error a misspelt field
  await api.patch('web', { spec: { replcas: 3 } });
  // @ts-expect-error beside one that is right
  await api.patch('web', { metadata: { labels: {} }, spec: { paused: true, replcas: 3 } });
  // @ts-expect-error in a strategic patch
  await api.patch('web', { spec: { strategy: { tipe: 'Recreate' } } }, { type: 'strategic' });
  // @ts-expect-error in a JSON patch
  await api.patch('web', [{ op: 'add', path: '/spec/paused', vaule: true }]);
}

export async function eachKindOfPatchPasses(cluster: Cluster, crd: CustomResourceDefinition) {
  const api = cluster.api(Deployments);
  await api.patch('web', JSON.parse('{}'));
  await api.patch('web', { spec: { paused: null, strategy: undefined } });
  await api.patch<AnyObject>('web', { spec: { newField: 1 } });
  await api.patch('web', [{ op: 'remove', path: '/spec/paused' }]);
  const containers = [{ name: 'app', $patch: 'delete', resources: { limits: { cpu: '1' } } }];
  await api.patch('web', { spec: { template: { spec: { containers } } } }, { type: 'strategic' });
  await api.patch('web', { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } } }, { type: 'strategic' });
  typeOf(await api.patch<Scale>('web', { spec: { replicas: 0 } }, { subresource: 'scale' })).is<Scale>();
  await cluster.api(CustomResourceDefinitions).patch('a', { spec: { ...crd.spec, conversion: null } });
  await cluster.api(await cluster.resolve('bar')).patch('a', { spec: { anything: 1 } });
}

export async function genericCodePasses<T extends KubeObject>(
  cluster: Cluster,
  resource: Resource<T>,
  [manifest, part, patch]: [Manifest<T>, DeepPartial<T>, MergePatch<T>],
) {
  const api: ResourceApi<T> = cluster.api(resource);
  await api.patch('a', { metadata: { finalizers: [] } });
  await api.patch('a', patch);
  await api.create(manifest);
  await api.update(manifest);
  await api.apply(part);
  const wider: ResourceApi<KubeObject>[] = [cluster.api(Pods), cluster.api(Bars), api];
  return wider;
}

export async function severalKindsShareCode(cluster: Cluster) {
  for (const kind of [Deployments, StatefulSets]) {
    const api = cluster.api(kind);
    const workload = await api.get('web');
    typeOf(workload).is<Deployment | StatefulSet>();
    await api.update(workload);
    await api.patch('web', { spec: { replicas: 0 } });
    // @ts-expect-error a field that neither has
    await api.patch('web', { spec: { replcas: 0 } });
  }
}

export async function anOptionShowsInTheResult(cluster: Cluster) {
  const api = cluster.api(Pods);
  typeOf(await api.get('a', { ignoreNotFound: true })).is<Pod | undefined>();
  typeOf((await api.list({ metadataOnly: true })).items).is<MetadataOf<Pod>[]>();
  typeOf((await api.list({ namespace: 'a' })).items).is<Pod[]>();
}

export async function aStatusIsChecked(cluster: Cluster) {
  const api = cluster.api(Bars);
  typeOf(await api.patchStatus('a', { phase: 'Up', since: null })).is<Bar>();
  await cluster.api(await cluster.resolve('bar')).patchStatus('a', { anything: 1 });
  // @ts-expect-error no such phase
  await api.patchStatus('a', { phase: 'Sideways' });
  // @ts-expect-error the status itself is wanted
  await api.patchStatus('a', { status: { phase: 'Up' } });
  // @ts-expect-error a kind without a status
  await cluster.api(ConfigMaps).patchStatus('a', {});
}

export async function defaultsAndBigIntsAreForWritingOnly(cluster: Cluster, bar: ObjectOf<typeof Bars>) {
  typeOf(bar).is<Bar>();
  const api = cluster.api(Bars);
  typeOf(await api.create({ metadata, spec: { id: 2n ** 60n } })).is<Bar>();
  await api.update({ ...bar, spec: { ...bar.spec, id: 1n } });
  await api.apply({ metadata, spec: { id: 1n } });
  await api.patch('a', { spec: { id: 1n } });
  // @ts-expect-error a field that the kind lacks
  await api.create({ metadata, spec: { id: 1, sise: 'small' } });
  // @ts-expect-error required, and without a default
  await api.create({ metadata, spec: {} });
}

export function partsFitTheirObjects(pod: Pod, container: Container) {
  typeOf(pod.spec).is<PodSpec | undefined>();
  return { containers: [container] } satisfies PodSpec;
}
