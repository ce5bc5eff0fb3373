import { ConfigMaps, connect, SharedInformerFactory } from 'kube-informers';
import { Controller } from 'kube-informers/controller';
import { Sites } from '../sites.mjs';

export async function operate({ namespace, workers }, note) {
  const informers = new SharedInformerFactory(await connect());
  informers.informer(Sites, { namespace }).on('update', note);
  await new Controller(informers, Sites, {
    name: 'sites',
    namespace,
    concurrency: workers,
    owns: [ConfigMaps],
    reconcile(site) {
      note(site);
      const { host } = site.spec;
      return {
        children: ['settings', 'routes', 'limits'].map((part) => ({
          apiVersion: 'v1',
          kind: 'ConfigMap',
          metadata: { name: `${site.metadata.name}-${part}` },
          data: { host, part },
        })),
        status: { url: `https://${host}` },
      };
    },
  }).run();
}
