import {
  Deployments,
  Pods,
  StatefulSets,
  waitFor,
  waitForDeploymentReady,
  waitForRollout,
  watch,
  type Cluster,
  type ClusterSet,
  type Deployment,
  type KubeError,
  type KubeObject,
  type MetadataOf,
  type Pod,
  type Resource,
  type SharedInformerFactory,
  type StatefulSet,
} from 'kube-informers';
import { Controller } from 'kube-informers/controller';
import { Foos, type Foo } from './objects.js';
import { typeOf } from './same.js';

export function handlesHaveTheResourcesType(informers: SharedInformerFactory) {
  const pods = informers.informer(Pods);
  typeOf(pods.get('web-0')).is<Pod | undefined>();
  typeOf(informers.informer(Foos).list()).is<Foo[]>();
  typeOf(pods.status.state).is<'syncing' | 'live' | 'stale' | 'stopped'>();
  pods.on('update', (pod, previous) => typeOf([pod, previous]).is<Pod[]>());
  pods.on('delete', (_pod, { inferred }) => typeOf(inferred).is<boolean>());
  pods.on('error', (error) => typeOf(error).is<KubeError>());
  // @ts-expect-error no such event
  pods.on('change', () => {});
  // @ts-expect-error no such option
  informers.informer(Pods, { namespaces: ['shop'] });
  return pods;
}

export function indexNamesAreKnown(informers: SharedInformerFactory) {
  const pods = informers.informer(Pods, { indexes: { node: (pod) => pod.spec?.nodeName } });
  typeOf(pods.byIndex('node', 'node-1')).is<Pod[]>();
  // @ts-expect-error no such index
  pods.byIndex('owner', 'web');
  // @ts-expect-error an index gives strings
  informers.informer(Pods, { indexes: { priority: (pod) => pod.spec?.priority } });
  return pods;
}

export function optionsChangeTheObjectType(informers: SharedInformerFactory, maybe: boolean) {
  const slim = informers.informer(Pods, {
    filter: (pod) => pod.status?.phase === 'Running',
    transform: (pod) => ({ ip: pod.status?.podIP }),
    indexes: { ip: ({ ip }) => ip },
  });
  typeOf(slim.list()).is<{ ip: string | undefined }[]>();

  const metadata = informers.informer(Pods, { metadataOnly: true });
  typeOf(metadata.list()).is<MetadataOf<Pod>[]>();
  // @ts-expect-error the server sends no spec
  informers.informer(Pods, { metadataOnly: true, transform: (pod) => pod.spec });
  // @ts-expect-error and here it may send none
  void informers.informer(Pods, { metadataOnly: maybe }).get('web-0')?.spec;
  return { slim, metadata };
}

export async function eventsNarrowByType(cluster: Cluster) {
  for await (const event of watch(cluster, Deployments)) {
    typeOf(event.object).is<Deployment>();
    if (event.type === 'MODIFIED') typeOf(event.previous).is<Deployment>();
    if (event.type === 'DELETED') typeOf(event.inferred).is<boolean>();
    // @ts-expect-error only a modification has one
    void event.previous;
  }
  const names = watch(cluster, Pods, { transform: (pod) => pod.metadata.name });
  for await (const { object } of names) typeOf(object).is<string>();
  return names;
}

export async function waitsGiveTheObject(cluster: Cluster) {
  typeOf(await waitFor(cluster, Foos, 'foo', (foo) => foo.spec.replicas > 0)).is<Foo>();
  typeOf(await waitForDeploymentReady(cluster, 'web')).is<Deployment>();
}

export async function severalKindsShareCode(informers: SharedInformerFactory, clusters: ClusterSet) {
  for (const kind of [Deployments, StatefulSets]) {
    typeOf(informers.informer(kind).get('web')?.kind).is<'Deployment' | 'StatefulSet' | undefined>();
    const replicas = clusters.informer(kind, { transform: ({ spec }) => spec?.replicas ?? 1 });
    typeOf(replicas.list()).is<number[]>();
    typeOf(await waitForRollout(informers.cluster, kind, 'web')).is<Deployment | StatefulSet>();
    new Controller(informers, kind, { reconcile: (workload) => void typeOf(workload).is<Deployment | StatefulSet>() });
    watch(informers.cluster, kind, { filter: ({ spec }) => spec?.replicas === 0 });
  }
}

export function genericCodeKeepsItsType<T extends KubeObject>(
  informers: SharedInformerFactory,
  resource: Resource<T>,
): T[] {
  return informers.informer(resource).list();
}
