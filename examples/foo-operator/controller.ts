import { ConfigMaps, Deployments, Ingresses, Jobs, Services, type SharedInformerFactory } from 'kube-informers';
import { Controller } from 'kube-informers/controller';
import { deployment, file, ingress, LABEL, migration, service } from './children.js';
import { Foos, type Foo } from './generated/foos.v1.example.com.js';

/** Runs each Foo. Its files and its migration come first, and the rest follows once the migration has succeeded. */
export function fooController(informers: SharedInformerFactory): Controller<Foo> {
  return new Controller(informers, Foos, {
    name: 'foo-operator',
    owns: [ConfigMaps, Jobs, Deployments, Services, Ingresses].map((resource) => ({ resource, labelSelector: LABEL })),
    readyCondition: true,
    replace: ['Job'],
    concurrency: 8,
    reconcile(foo) {
      const { files = [], migrate, host } = foo.spec;
      return {
        children: [
          [...files.map((one) => file(foo, one)), migrate && migration(foo)],
          [deployment(foo), service(foo), host !== undefined && ingress(foo)],
        ],
        status: { url: host && `http://${host}` },
      };
    },
  });
}
