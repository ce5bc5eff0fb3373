import {
  ConfigMaps,
  Deployments,
  Pods,
  Secrets,
  type Cluster,
  type ConfigMap,
  type Deployment,
  type Pod,
  type Secret,
  type SharedInformerFactory,
} from 'kube-informers';
import { Controller, generationChanged } from 'kube-informers/controller';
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
