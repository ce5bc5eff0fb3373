import { ClusterSet, compute, derive, groupBy, Pods, Services } from 'kube-informers';
import type { Informer, Pod, ReadableCache, SharedInformerFactory } from 'kube-informers';
import { typeOf } from './same.js';

export function outputsHaveTheFunctionsType(informers: SharedInformerFactory) {
  const pods = informers.informer(Pods, { indexes: { node: (pod) => pod.spec?.nodeName } });
  const counts = derive(informers.informer(Services), ({ spec }, read) =>
    spec?.selector ? read(pods).list({ labelSelector: spec.selector }).length : undefined,
  );
  typeOf(counts.list()).is<number[]>();
  counts.on('add', (_count, { name }) => typeOf(name).is<string>());
  const byNode = groupBy(
    pods,
    (pod) => pod.spec?.nodeName,
    (group) => ({ size: group.length }),
    {
      indexes: { size: ({ size }) => String(size) },
    },
  );
  typeOf(byNode.byIndex('size', '1')).is<{ size: number }[]>();
  const total = compute((read) => read(pods).size).on('change', (size) => typeOf(size).is<number | undefined>());
  typeOf(compute((read) => `${read(total).value}`).value).is<string | undefined>();
  // @ts-expect-error no such index
  compute((read) => read(pods).byIndex('owner', 'web'));
  return [pods, counts, byNode, total] satisfies ReadableCache[];
}

export function addGetsTheKey(informers: SharedInformerFactory) {
  const onChange = (pod: Pod, previous?: Pod) => pod !== previous;
  informers.informer(Pods).on('update', onChange);
  // @ts-expect-error the second argument is the key, not a previous object
  informers.informer(Pods).on('add', onChange);
  const everywhere = new ClusterSet().informer(Pods);
  everywhere.on('add', (_pod, { cluster }) => typeOf(cluster).is<string | undefined>());
  return everywhere satisfies Informer<Pod>;
}
