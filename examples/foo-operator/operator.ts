// The operator's process, as it runs in a pod.
import { createServer } from 'node:http';
import { connect, SharedInformerFactory } from 'kube-informers';
import { EventRecorder, runAsLeader } from 'kube-informers/controller';
import { Metrics } from 'kube-informers/metrics';
import { fooController } from './controller.js';

const stop = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());

await using cluster = await connect({ logger: console });
await using events = new EventRecorder(cluster, { component: 'foo-operator' });
const informers = new SharedInformerFactory(cluster);

const { PORT = '8080', BIND_ADDRESS } = process.env;
const server = createServer(new Metrics(informers).handler).listen(Number(PORT), BIND_ADDRESS).unref();
server.on('listening', () => console.info('Serving metrics on', server.address()));

// If the Lease is lost this rejects, the process exits, and Kubernetes restarts it as a standby.
const controller = fooController(informers, events);
await runAsLeader(cluster, { name: 'foo-operator', signal: stop.signal }, (signal) => controller.run({ signal }));
