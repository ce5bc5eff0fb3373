// Checks a ConfigMap whenever it changes. One that lacks a key gets a failed Operation and a warning.
import { ConfigMaps } from 'kube-informers';
import { startDemo } from '../operations/demo.js';
import { exampleCluster } from '../support/cluster.js';
import functions from './functions.js';

await using example = await exampleCluster();
await using demo = await startDemo(example, new URL('watch.yaml', import.meta.url), functions);

const configMaps = example.cluster.api(ConfigMaps);
const metadata = { name: 'example-settings', labels: { 'example.com/validate': 'true' } };
await demo.after('Creating a ConfigMap without a log level', () =>
  configMaps.create({ metadata, data: { database_url: 'postgres://db/shop' } }),
);
const { status } = await demo.after('Adding it', () =>
  configMaps.patch(metadata.name, { data: { log_level: 'info' } }),
);
console.log(`  Output: ${JSON.stringify(status?.pipeline?.[0]?.output)}`);
await configMaps.delete(metadata.name);
