import { CustomResourceDefinitions, defineResource } from 'kube-informers';
import { startTestServer, type TestServerOptions } from 'kube-informers/testing';
import { onTestFinished } from 'vitest';
import { start, type Surroundings } from './command.js';

/** A kind that takes any content. */
export const Widgets = defineResource({
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: true,
});

/** It has no status subresource, so that one write can create an object with its status. */
export const WIDGET_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1' as const,
  kind: 'CustomResourceDefinition' as const,
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

/** A Widget's manifest. */
export const widget = (name: string) => ({ apiVersion: Widgets.apiVersion, kind: Widgets.kind, metadata: { name } });

/** A Deployment of two pods with the label `app=NAME`. */
export const deployment = (name: string, image = 'registry.example.com/web:v1') => ({
  metadata: { name },
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'app', image }] } },
  },
});

/** A test server, and `call`, which starts the command against it. Spaces separate the arguments. */
export async function serve(options: TestServerOptions = {}) {
  const server = await startTestServer({ namespaces: ['shop'], ...options });
  await server.direct.api(CustomResourceDefinitions).create(WIDGET_CRD);
  onTestFinished(() => server.close());
  const call = (args: string, surroundings?: Surroundings) =>
    start([...args.split(' '), '--kubeconfig', server.kubeConfig], { clock: options.clock, ...surroundings });
  /** Creates or changes a Widget's only condition, in one write. */
  const setCondition = (name: string, condition: object) =>
    server.direct
      .api(Widgets)
      .apply({ ...widget(name), status: { conditions: [{ type: 'Ready', ...condition }] } }, { fieldManager: 'test' });
  return { server, cluster: server.direct, call, setCondition };
}
