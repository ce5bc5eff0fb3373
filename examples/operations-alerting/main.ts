// Calls a webhook when a pod fails. The webhook here is a local one that refuses its first call, to show the retry.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { Pods } from 'kube-informers';
import { startDemo } from '../operations/demo.js';
import { exampleCluster } from '../support/cluster.js';
import functions from './functions.js';

let calls = 0;
await using webhook = createServer(async (request, response) => {
  const { text } = (await json(request)) as { text: string };
  if (++calls === 1) response.statusCode = 503;
  else console.log(`  Alert: ${text}`);
  response.end();
}).listen(0, '127.0.0.1');
await once(webhook, 'listening');
process.env.ALERT_URL = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`;

await using example = await exampleCluster();
await using demo = await startDemo(example, new URL('watch.yaml', import.meta.url), functions);

const pods = example.cluster.api(Pods);
const name = 'example-importer';
// No node has this name, so nothing runs the pod and its status is the example's to write.
const spec = { nodeName: 'example-nowhere', containers: [{ name: 'main', image: 'busybox:1.37' }] };
await demo.after('Failing a pod', async () => {
  await pods.create({ metadata: { name, labels: { 'example.com/alert': 'true' } }, spec });
  await pods.patch(name, { status: { phase: 'Failed', message: 'out of memory' } }, { subresource: 'status' });
});
await pods.delete(name, { gracePeriodSeconds: 0 });
