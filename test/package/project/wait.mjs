import { connect, Namespaces, waitFor } from 'kube-informers';

const cluster = await connect();
console.log((await waitFor(cluster, Namespaces, 'default', () => true)).metadata.name);
