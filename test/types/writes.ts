import {
  ConfigMaps,
  CustomResourceDefinitions,
  defineResource,
  Deployments,
  Pods,
  type Cluster,
  type Container,
  type CustomResourceDefinition,
  type DeepPartial,
  type Deployment,
  type KubeObject,
  type Manifest,
  type MergePatch,
  type ObjectOf,
  type Pod,
  type PodSpec,
  type Resource,
  type ResourceApi,
  type Scale,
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
  // @ts-expect-error a field that the kind lacks, on request
  await api.patch('web', { spec: { replcas: 3 } } satisfies MergePatch<Deployment>);
}

export async function anyPatchThatMayBeRightPasses(
  cluster: Cluster,
  loose: { object: object; record: Record<string, unknown>; value: unknown; text: string; mixed: string | number },
  crd: CustomResourceDefinition,
) {
  const api = cluster.api(Deployments);
  await api.patch('web', loose.object);
  await api.patch('web', loose.record);
  await api.patch('web', JSON.parse('{}'));
  await api.patch('web', { spec: loose.record, status: loose.object, metadata: { labels: { a: loose.value } } });
  await api.patch('web', { spec: { replicas: loose.mixed, paused: null, strategy: undefined, newField: 1 } });
  await api.patch('web', { status: { conditions: [{ lastUpdateTime: new Date() }] } });
  await api.patch('web', [{ op: 'remove', path: '/spec/paused' }]);
  const containers = [{ name: 'app', $patch: 'delete', resources: { limits: { cpu: 1 } } }];
  await api.patch('web', { spec: { template: { spec: { containers } } } }, { type: 'strategic' });
  typeOf(await api.patch<Scale>('web', { spec: { replicas: 0 } }, { subresource: 'scale' })).is<Scale>();
  await cluster.api(Bars).patch('a', { spec: { size: loose.text } });
  await cluster.api(CustomResourceDefinitions).patch('a', { spec: { ...crd.spec, conversion: null } });
  await cluster.api(await cluster.resolve('bar')).patch('a', { spec: { anything: 1 } });
}

export async function genericCodePasses<T extends KubeObject, P extends object, V extends string>(
  cluster: Cluster,
  resource: Resource<T>,
  [object, manifest, part, patch, value]: [T, Manifest<T>, DeepPartial<T>, P, V],
) {
  const api: ResourceApi<T> = cluster.api(resource);
  await api.patch('a', { metadata: { finalizers: [] }, status: { phase: 'Up' } });
  await api.patch('a', object);
  await api.patch('a', patch);
  await api.create(manifest);
  await api.update(manifest);
  await api.apply(part);
  await cluster.api(Pods).patch('a', patch);
  await cluster.api(Pods).patch('a', { spec: patch, metadata: { labels: { value } } });
  const patchers: ((name: string, patch: object) => Promise<unknown>)[] = [api.patch, cluster.api(Pods).patch];
  const wider: ResourceApi<KubeObject>[] = [cluster.api(Pods), cluster.api(Bars), api];
  return [patchers, wider];
}

export function aStandInCanReadWhatItIsGiven(names: unknown[]): Pick<ResourceApi<Bar>, 'create' | 'update'> {
  return {
    create: (object) => Promise.reject(names.push(object.metadata?.name)),
    update: (object) => Promise.reject(names.push(object.metadata?.name)),
  };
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
  typeOf(cluster.api<Bar>(Bars)).is<ResourceApi<Bar>>();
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
