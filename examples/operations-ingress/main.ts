// Looks up the Services behind an Ingress, in a function that is called over gRPC and requires them as it runs.
import { Ingresses, Services } from 'kube-informers';
import { grpcFunction } from 'kube-informers/operations';
import { startDemo } from '../operations/demo.js';
import { exampleCluster } from '../support/cluster.js';
import { serveFunction } from './server.js';

using server = await serveFunction();
const functions = { 'function-ingress-backends': grpcFunction({ address: server.address, insecure: true }) };

await using example = await exampleCluster();
await using demo = await startDemo(example, new URL('watch.yaml', import.meta.url), functions);

const [services, ingresses] = [example.cluster.api(Services), example.cluster.api(Ingresses)];
const name = 'example-shop';
const route = (path: string, service: string) => ({
  path,
  pathType: 'Prefix',
  backend: { service: { name: service, port: { number: 80 } } },
});
await services.create({ metadata: { name }, spec: { type: 'ExternalName', externalName: 'shop.example.com' } });
const { status } = await demo.after('Creating an Ingress with two backends, of which one exists', () =>
  ingresses.create({
    metadata: { name, labels: { 'example.com/check': 'true' } },
    spec: { rules: [{ host: 'www.example.com', http: { paths: [route('/', name), route('/cart', 'example-cart')] } }] },
  }),
);
console.log(`  Output: ${JSON.stringify(status?.pipeline?.[0]?.output)}`);
await ingresses.delete(name);
await services.delete(name);
