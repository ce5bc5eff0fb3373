// The objects that a Foo stands for.
import type { ConfigMaps, Deployments, Ingresses, Jobs, Services } from 'kube-informers';
import type { Child } from 'kube-informers/controller';
import type { Foo } from './generated/foos.v1.example.com.js';

/** Every child has it, so the operator caches no other objects. */
export const LABEL = 'example.com/foo';

const labels = (foo: Foo) => ({ [LABEL]: foo.metadata.name });
const metadata = (foo: Foo, suffix = '') => ({ name: foo.metadata.name + suffix, labels: labels(foo) });

export const file = (foo: Foo, { name, text }: { name: string; text: string }): Child<typeof ConfigMaps> => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: metadata(foo, `.${name}`),
  data: { [name]: text },
});

export const migration = (foo: Foo): Child<typeof Jobs> => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: metadata(foo),
  spec: {
    backoffLimit: 0,
    template: {
      spec: {
        restartPolicy: 'Never',
        containers: [{ name: 'main', image: foo.spec.image, command: foo.spec.migrate }],
      },
    },
  },
});

export function deployment(foo: Foo): Child<typeof Deployments> {
  const { image, replicas, files = [] } = foo.spec;
  const sources = files.map((one) => ({ configMap: { name: file(foo, one).metadata.name } }));
  const spec = {
    containers: [{ name: 'main', image, volumeMounts: [{ name: 'files', mountPath: '/etc/foo' }] }],
    volumes: [{ name: 'files', projected: { sources } }],
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: metadata(foo),
    spec: { replicas, selector: { matchLabels: labels(foo) }, template: { metadata: { labels: labels(foo) }, spec } },
  };
}

export const service = (foo: Foo): Child<typeof Services> => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: metadata(foo),
  spec: { selector: labels(foo), ports: [{ port: 80 }] },
});

export function ingress(foo: Foo): Child<typeof Ingresses> {
  const backend = { service: { name: foo.metadata.name, port: { number: 80 } } };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: metadata(foo),
    spec: { rules: [{ host: foo.spec.host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }] },
  };
}
