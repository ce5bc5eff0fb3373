import { CoreV1Api, KubeConfig, Log, Watch, type V1Namespace } from '@kubernetes/client-node';
import { connect, Namespaces, SharedInformerFactory } from 'kube-informers';

const kubeConfig = new KubeConfig();
kubeConfig.loadFromDefault();
await using cluster = await connect({ kubeConfig });
const namespaces = new SharedInformerFactory(cluster).informer(Namespaces);
await namespaces.synced();

// Without an argument, this is the class of the library's own client-node, which must be the program's too.
const ours = await cluster.toKubeConfig();
if (!(ours instanceof KubeConfig)) throw new Error('There are two copies of client-node');
new Log(ours);
const { metadata } = await ours.makeApiClient(CoreV1Api).readNamespace({ name: 'default' });
const { promise, resolve, reject } = Promise.withResolvers<V1Namespace>();
const query = { fieldSelector: 'metadata.name=default' };
const watching = await new Watch(ours).watch('/api/v1/namespaces', query, (_type, object) => resolve(object), reject);
console.log(namespaces.get('default')?.metadata.name, metadata?.name, (await promise).metadata?.name);
watching.abort();
