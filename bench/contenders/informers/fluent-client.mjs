import { K8s, kind } from 'kubernetes-fluent-client';

export async function sync(listeners) {
  // Its cache is private. This one holds the same objects, and so costs only its keys.
  const cache = new Map();
  const watcher = K8s(kind.Pod).Watch((pod, phase) => {
    if (phase === 'DELETED') cache.delete(pod.metadata.uid);
    else cache.set(pod.metadata.uid, pod);
    for (const listener of listeners) listener(pod);
  });
  await watcher.start();
  return () => [...cache.values()];
}
