import { KubeConfig, Watch } from '@kubernetes/client-node';

const isReady = ({ metadata, spec, status }) =>
  status.observedGeneration >= metadata.generation &&
  [status.replicas, status.updatedReplicas, status.availableReplicas].every((count) => count === spec.replicas);

const config = new KubeConfig();
config.loadFromDefault();
const { promise, resolve, reject } = Promise.withResolvers();
const watch = await new Watch(config).watch(
  '/apis/apps/v1/namespaces/default/deployments',
  { fieldSelector: 'metadata.name=web' },
  (_type, deployment) => isReady(deployment) && resolve(deployment),
  reject,
);
console.log((await promise).metadata.uid);
watch.abort();
