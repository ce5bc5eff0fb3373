import { CoreV1Api, KubeConfig, makeInformer } from '@kubernetes/client-node';

export async function sync(listeners) {
  const config = new KubeConfig();
  config.loadFromDefault();
  const api = config.makeApiClient(CoreV1Api);
  const informer = makeInformer(config, '/api/v1/pods', () => api.listPodForAllNamespaces());
  for (const listener of listeners) informer.on('change', listener);
  informer.on('error', (error) => {
    console.error(error);
    process.exit(1);
  });
  await informer.start();
  return () => informer.list();
}
