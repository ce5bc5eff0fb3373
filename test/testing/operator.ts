// A small operator that uses each part of the library whose rights depend on the day.
import {
  ConfigMaps,
  defineResource,
  SharedInformerFactory,
  waitFor,
  waitForDeletion,
  type AnyObject,
} from 'kube-informers';
import { Controller, EventRecorder, ownedBy, runAsLeader } from 'kube-informers/controller';
import type { TestServer } from 'kube-informers/testing';

export const Widgets = defineResource<AnyObject>({
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: true,
});

/** Runs the operator while one Widget comes and goes. Rejects at its first error. */
export async function operateOneWidget(server: TestServer): Promise<void> {
  const cluster = await server.connect();
  const stop = new AbortController();
  const { signal } = stop;
  const events = new EventRecorder(cluster, { component: 'widgets' });
  const controller = new Controller(new SharedInformerFactory(cluster), Widgets, {
    owns: [ConfigMaps],
    onError: (error) => stop.abort(error),
    finalizer: { name: 'example.com/cleanup', cleanup() {} },
    async reconcile(widget) {
      const { name } = widget.metadata;
      await cluster.api(ConfigMaps).apply({ metadata: ownedBy(widget, { name }) }, { fieldManager: 'widgets' });
      events.normal(widget, 'Made', 'It has its ConfigMap');
      await cluster.api(Widgets).patch(name, { status: { made: true } }, { subresource: 'status' });
    },
  });
  const running = runAsLeader(cluster, { name: 'widgets', signal }, (signal) => controller.run({ signal }));
  running.catch((error) => stop.abort(error));

  const { direct } = server;
  await direct.api(Widgets).create({ metadata: { name: 'a' } });
  await waitFor(direct, Widgets, 'a', (widget) => widget.status !== undefined, { signal });
  await direct.api(Widgets).delete('a');
  await waitForDeletion(direct, Widgets, 'a', { signal });
  await events.close();
  stop.abort();
  await running;
}
