import { connect, Pods, SharedInformerFactory } from 'kube-informers';

export async function sync(listeners, options, resource = Pods) {
  const informer = new SharedInformerFactory(await connect(options)).informer(resource);
  for (const listener of listeners) informer.on('add', listener).on('update', listener).on('delete', listener);
  await informer.synced();
  return () => informer.list();
}
