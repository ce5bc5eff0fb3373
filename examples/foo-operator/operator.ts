// The operator's process, as it runs in a pod.
import { createServer } from 'node:http';
import { connect, SharedInformerFactory } from 'kube-informers';
import { runAsLeader } from 'kube-informers/controller';
import { Metrics } from 'kube-informers/metrics';
import { serveWebhooks } from 'kube-informers/webhooks';
import { fooController } from './controller.js';
import { fooWebhooks } from './webhooks.js';

const stop = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());

await using cluster = await connect({ logger: console });
const informers = new SharedInformerFactory(cluster);

const { PORT = '8080', WEBHOOK_PORT = '9443', CERT_DIR = '/tls', BIND_ADDRESS } = process.env;
// Every replica answers webhooks, whether or not it leads.
await using _webhooks = await serveWebhooks(fooWebhooks, {
  certDir: CERT_DIR,
  host: BIND_ADDRESS,
  port: Number(WEBHOOK_PORT),
});
const server = createServer(new Metrics(informers).handler).listen(Number(PORT), BIND_ADDRESS).unref();
server.on('listening', () => console.info('Serving metrics on', server.address()));

// A replica that loses the Lease becomes a standby again, and keeps its caches.
const controller = fooController(informers);
controller.keepWarm();
await runAsLeader(cluster, { name: 'foo-operator', regain: true, signal: stop.signal }, (signal) =>
  controller.run({ signal }),
);
