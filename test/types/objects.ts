import {
  ConfigMaps,
  defineResource,
  KubeError,
  Pods,
  type AnyObject,
  type Cluster,
  type ConfigMap,
  type ErrorCode,
  type KubeObject,
  type NetworkPolicy,
  type ObjectOf,
  type Pod,
} from 'kube-informers';
import { typeOf } from './same.js';

export function objectsHaveTheirWireForm(pod: Pod, policy: NetworkPolicy) {
  typeOf(pod.kind).is<'Pod'>();
  typeOf(pod.metadata.name).is<string>();
  typeOf(pod.metadata.creationTimestamp).is<string | undefined>();
  typeOf(pod.spec?.containers[0]?.image).is<string | undefined>();
  typeOf(policy.spec?.ingress?.[0]?.from?.[0]?.ipBlock?.cidr).is<string | undefined>();
  // @ts-expect-error client-node's name for the field
  void policy.spec?.ingress?.[0]?._from;
}

export function objectsAreDeeplyReadonly(pod: Pod) {
  // @ts-expect-error a field
  pod.spec!.nodeName = 'node';
  // @ts-expect-error a map
  pod.metadata.labels!['app'] = 'web';
  // @ts-expect-error an array
  pod.spec!.containers.pop();
}

export interface Foo extends KubeObject {
  readonly spec: { readonly replicas: number };
}
const definition = { group: 'example.com', version: 'v1', kind: 'Foo', plural: 'foos', namespaced: true };
export const Foos = defineResource<Foo>(definition);
export const Untyped = defineResource(definition);

export async function resourcesCarryTheirType(cluster: Cluster, pod: ObjectOf<typeof Pods>) {
  typeOf(pod).is<Pod>();
  typeOf(await cluster.api(Foos).get('foo')).is<Foo>();
  typeOf((await cluster.api(Untyped).get('foo'))['spec']).is<unknown>();
  typeOf(await cluster.api(await cluster.resolve('deploy')).get('web')).is<AnyObject>();
  for (const item of (await cluster.api(Pods).list()).items) typeOf(item).is<Pod>();
  return cluster.api(Pods);
}

export async function writesAreChecked(cluster: Cluster, pod: Pod) {
  const api = cluster.api(ConfigMaps);
  typeOf(await api.create({ metadata: { generateName: 'flags-' }, data: { beta: 'on' } })).is<ConfigMap>();
  await cluster.api(Pods).update({ ...pod, metadata: { ...pod.metadata, labels: { app: 'web' } } });
  await cluster.api(Foos).apply({ metadata: { name: 'foo' }, spec: {} });
  // @ts-expect-error a value of the wrong type
  await api.create({ metadata: { name: 'flags' }, data: { beta: true } });
  // @ts-expect-error a field that the kind lacks
  await api.create({ metadata: { name: 'flags' }, spec: {} });
  // @ts-expect-error the type of the answer is not taken from the variable
  const wrong: Pod = await api.get('flags');
  return wrong;
}

export function errorCodesAreAClosedSet(error: unknown) {
  if (!(error instanceof KubeError)) return;
  typeOf(error.code).is<ErrorCode>();
  // @ts-expect-error no such code
  void (error.code === 'TIMED_OUT');
}
