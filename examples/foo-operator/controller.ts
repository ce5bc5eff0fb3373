import { ConfigMaps, Deployments, rolloutStatus, type SharedInformerFactory } from 'kube-informers';
import {
  Controller,
  findCondition,
  generationChanged,
  mergeConditions,
  ownedBy,
  type EventRecorder,
} from 'kube-informers/controller';
import { Foos, type Foo } from './generated/foos.v1.example.com.js';

const LABEL = 'example.com/foo';

/** Gives each Foo a Deployment, and an entry in the catalog: a ConfigMap in the operator's own namespace. */
export function fooController(informers: SharedInformerFactory, events: EventRecorder): Controller<Foo> {
  const { cluster } = informers;
  const catalog = cluster.api(ConfigMaps);

  return new Controller(informers, Foos, {
    filters: [generationChanged],
    owns: [{ resource: Deployments, labelSelector: LABEL }],
    concurrency: 8,
    timeoutMs: 60_000,

    async reconcile(foo, { signal }) {
      const options = { fieldManager: 'foo-operator', force: true, signal };
      await catalog.apply({ metadata: { name: entryName(foo) }, data: { image: foo.spec.image } }, options);
      const deployment = await cluster.api(Deployments).apply(deploymentFor(foo), options);

      const { state, message } = rolloutStatus(deployment);
      const reason = { done: 'RolledOut', waiting: 'RollingOut', error: 'RolloutFailed' }[state];
      const conditions = mergeConditions(foo, [
        { type: 'Ready', status: state === 'done' ? 'True' : 'False', reason, message },
      ]);
      const { name, namespace } = foo.metadata;
      const status = { availableReplicas: deployment.status?.availableReplicas ?? 0, conditions };
      await cluster.api(Foos).patchStatus(name, status, { namespace, signal });
      if (state === 'done' && findCondition(foo, 'Ready')?.status !== 'True') events.normal(foo, reason, message);
    },

    // The cluster deletes the Deployment with its owner. The entry is in another namespace, so it can have no owner.
    finalizer: {
      name: 'example.com/catalog',
      cleanup: (foo, { signal }) =>
        catalog.delete(entryName(foo), { signal }).catch((error) => {
          if (error.code !== 'NOT_FOUND') throw error;
        }),
    },
  });
}

function entryName({ metadata }: Foo): string {
  return `${metadata.namespace}.${metadata.name}`;
}

function deploymentFor(foo: Foo) {
  const { name } = foo.metadata;
  const labels = { [LABEL]: name };
  return {
    metadata: ownedBy(foo, { name, labels }),
    spec: {
      replicas: foo.spec.replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: foo.spec.image }] } },
    },
  };
}
