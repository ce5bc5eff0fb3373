import { connect, Pods, SharedInformerFactory } from 'kube-informers';

export async function sync(listeners, options) {
  const informer = new SharedInformerFactory(await connect(options)).informer(Pods);
  for (const listener of listeners) informer.on('add', listener).on('update', listener).on('delete', listener);
  await informer.synced();
  return () => informer.list();
}
