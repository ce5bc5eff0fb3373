// What compiled against an earlier release, and so must keep compiling.
import {
  Pods,
  Secrets,
  type Cluster,
  type Informer,
  type InformerEvents,
  type KubeObject,
  type Pod,
  type Resource,
  type SharedInformerFactory,
} from 'kube-informers';
import {
  addFinalizer,
  Controller,
  type ControllerOptions,
  type ReconcileContext,
  type Related,
  type SourceOptions,
  type Watched,
} from 'kube-informers/controller';
import { Foos, type Foo } from './objects.js';

declare const cluster: Cluster;
declare const informers: SharedInformerFactory;
declare function use(foo: Foo): void;

export function metadataOnlyObjectsPassForWholeOnes(options: ControllerOptions<Foo>): Controller[] {
  const metadataOnly = true;
  return [
    new Controller<Pod>(informers, Pods, { metadataOnly, reconcile: (pod) => void pod.spec?.nodeName }),
    new Controller(informers, Pods, { metadataOnly, reconcile: (pod: Pod) => void pod.spec?.nodeName }),
    new Controller(informers, Foos, { metadataOnly, reconcile: (foo) => use(foo) }),
    new Controller(informers, Foos, {
      metadataOnly,
      reconcile: (foo) => void addFinalizer(cluster, Foos, foo, 'example.com/tidy'),
    }),
    new Controller(informers, Foos, { ...options, metadataOnly }),
  ];
}

export function optionsCanBeCalledWithAHandmadeContext(options: ControllerOptions<Foo>, foo: Foo) {
  const context: ReconcileContext = {
    signal: AbortSignal.abort(),
    failures: 0,
    owned: () => [],
    informer: (resource) => informers.informer(resource),
  };
  void options.reconcile(foo, context);
  options.onGone?.(foo, context);
  options.finalizer?.cleanup(foo, context);
  return options.watches?.map(({ resource }) => resource.kind);
}

export function optionsForAnyObjectFitEachKind(
  options: ControllerOptions<KubeObject>,
  source: SourceOptions<KubeObject>,
): Controller[] {
  return [new Controller(informers, Foos, options), new Controller(informers, Foos, { ...source, reconcile: use })];
}

export function genericCodeCanMakeControllers<T extends KubeObject, Other extends KubeObject>(
  resource: Resource<T>,
  related: Related<Other>,
  watched: Watched<Other, T>,
  reconcile: (object: T) => void,
): Controller<T>[] {
  const other: Resource<Other> = related.resource;
  return [
    new Controller(informers, resource, { metadataOnly: true, reconcile: (object) => reconcile(object) }),
    new Controller(informers, resource, { watches: [watched], reconcile }),
    new Controller(informers, resource, {
      watches: [
        { resource: other, map: ({ metadata }) => [metadata] },
        { resource: Secrets, map: ({ metadata }) => [metadata] },
      ],
      reconcile,
    }),
  ];
}

export function listenersCanBeCalledByHand<Name extends keyof InformerEvents<Pod>>(
  pods: Informer<Pod>,
  pod: Pod,
  name: Name,
  listeners: { [N in keyof InformerEvents<Pod>]: (...args: InformerEvents<Pod>[N]) => void },
  listener: (...args: InformerEvents<Pod>[Name]) => void,
) {
  listeners.update(pod, pod, { resync: false });
  listeners.delete(pod, { inferred: true });
  pods.on('update', listeners.update).on('delete', listeners.delete).on(name, listener);
}
