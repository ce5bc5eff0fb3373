import {
  ConfigMaps,
  Deployments,
  derive,
  Pods,
  Secrets,
  type Cluster,
  type ConfigMap,
  type Deployment,
  type Pod,
  type Secret,
  type SharedInformerFactory,
} from 'kube-informers';
import { Controller, generationChanged, type ReconcileContext, type Watched } from 'kube-informers/controller';
import { Metrics } from 'kube-informers/metrics';
import { grpcFunction, type OperationFunction } from 'kube-informers/operations';
import { observeList, observeObject } from 'kube-informers/rxjs';
import { ManualClock, startTestServer } from 'kube-informers/testing';
import { createServer } from 'node:http';
import { Foos, type Foo } from './objects.js';
import { typeOf } from './same.js';

export function controllersKnowEachResource(informers: SharedInformerFactory) {
  // @ts-expect-error durations end in Ms
  new Controller(informers, Foos, { reconcile: () => ({ requeueAfter: 1000 }) });
  new Controller(informers, Foos, { reconcile: () => ({ rowCount: 1 }) });
  // @ts-expect-error to let a promise of `unknown` pass would let every promise pass
  new Controller(informers, Foos, { reconcile: (_foo, { cluster }) => cluster.request('/version') });

  return new Controller(informers, Foos, {
    filters: [generationChanged],
    owns: [Deployments],
    watches: [
      { resource: ConfigMaps, map: (object) => (typeOf(object).is<ConfigMap>(), []) },
      { resource: Secrets, map: (object) => (typeOf(object).is<Secret>(), []) },
    ],
    async reconcile(foo, { owned }) {
      typeOf(foo).is<Foo>();
      typeOf(owned(Deployments)).is<Deployment[]>();
    },
  });
}

export function controllersKnowWhatIsCached(informers: SharedInformerFactory) {
  // @ts-expect-error only the metadata is cached
  new Controller(informers, Foos, { metadataOnly: true, reconcile: (foo) => void foo.spec.replicas });
  // @ts-expect-error nor is an optional field there
  new Controller(informers, Pods, { metadataOnly: true, reconcile: (pod) => void pod.spec?.nodeName });
  new Controller(informers, Foos, { metadataOnly: true, reconcile: (foo) => void foo.metadata.labels });
  new Controller<Foo>(informers, Foos, { reconcile: (_foo, { signal }: ReconcileContext) => signal.throwIfAborted() });

  const watches: Watched<Secret, Foo>[] = [{ resource: Secrets, map: (secret) => [secret.metadata] }];
  new Controller(informers, Foos, { watches, reconcile() {} });

  const sizes = derive(informers.informer(Foos), (foo) => foo.metadata.name.length);
  return new Controller(informers, sizes, {
    watches: [
      { cache: sizes, map: (size, _primary, key) => (typeOf(size).is<number>(), [key]) },
      { resource: Secrets, map: (object) => (typeOf(object).is<Secret>(), []) },
    ],
    reconcile(size, { read }) {
      typeOf(size).is<number>();
      typeOf(read(sizes).list()).is<number[]>();
    },
  });
}

export function observablesHaveTheObjectType(informers: SharedInformerFactory) {
  observeObject(informers, Pods, 'web-0').subscribe((pod) => typeOf(pod).is<Pod | undefined>());
  const names = observeList(informers, Pods, { transform: (pod) => pod.metadata.name });
  names.subscribe((list) => typeOf(list[0]!).is<string>());
  return names;
}

export async function theEntryPointsFitTogether(informers: SharedInformerFactory) {
  createServer(new Metrics(informers).handler);
  typeOf(grpcFunction({ address: 'localhost:9443', insecure: true })).is<OperationFunction>();
  const server = await startTestServer({ clock: new ManualClock(), resources: [Foos] });
  typeOf(await server.connect()).is<Cluster>();
  return server;
}
