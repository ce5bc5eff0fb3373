// Holds the deletion of a ConfigMap until a copy of it has been made.
import { ConfigMaps, waitFor, waitForDeletion } from 'kube-informers';
import { startDemo } from '../operations/demo.js';
import { exampleCluster } from '../support/cluster.js';
import functions from './functions.js';

await using example = await exampleCluster();
await using demo = await startDemo(example, new URL('watch.yaml', import.meta.url), functions);

const { cluster, signal } = example;
const configMaps = cluster.api(ConfigMaps);
const name = 'example-orders';
await configMaps.create({ metadata: { name, labels: { 'example.com/back-up': 'true' } }, data: { orders: '42' } });
const held = await waitFor(cluster, ConfigMaps, name, ({ metadata }) => Boolean(metadata.finalizers), { signal });
console.log(`${name} is held by ${held.metadata.finalizers}`);

await demo.after('Deleting it', () => configMaps.delete(name));
await waitForDeletion(cluster, ConfigMaps, name, { signal });
console.log(`It is gone, and its backup holds ${JSON.stringify((await configMaps.get(`${name}-backup`)).data)}`);
await configMaps.delete(`${name}-backup`);
