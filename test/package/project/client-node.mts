import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { connect, Namespaces, SharedInformerFactory } from 'kube-informers';

const kubeConfig = new KubeConfig();
kubeConfig.loadFromDefault();
await using cluster = await connect({ kubeConfig });
const namespaces = new SharedInformerFactory(cluster).informer(Namespaces);
await namespaces.synced();

const core = (await cluster.toKubeConfig(KubeConfig)).makeApiClient(CoreV1Api);
const { metadata } = await core.readNamespace({ name: 'default' });
console.log(namespaces.get('default')?.metadata.name, metadata?.name);
