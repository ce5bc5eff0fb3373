// Logs the life of pods from a work queue: the pattern that `Controller` packages, here with its parts showing.
// On a cluster of your own it only reads, and runs until Ctrl-C.
import { Pods, SharedInformerFactory, type ObjectOf } from 'kube-informers';
import { WorkQueue } from 'kube-informers/controller';
import { exampleCluster } from '../support/cluster.js';

type Pod = ObjectOf<typeof Pods>;

await using example = await exampleCluster();
const { cluster, namespace, throwaway, signal } = example;

const pods = new SharedInformerFactory(cluster).informer(Pods, { namespace });
const queue = new WorkQueue();
// The queue holds names, not events. A worker reads the latest state, so a burst of changes is one piece of work.
const enqueue = (pod: Pod) => queue.add(pod.metadata.name);
pods.on('add', enqueue).on('update', enqueue).on('delete', enqueue);
await pods.synced({ signal });

const logged = new Map<string, string>();
const workers = [work(), work()];
if (throwaway) await playOnePod();
else if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve));
await queue.shutdown({ drain: true });
await Promise.all(workers);

async function work(): Promise<void> {
  for (let name; (name = await queue.take()) !== undefined;) {
    try {
      await report(name);
      queue.done(name);
    } catch (error) {
      console.error(`${name} failed, and will be retried:`, error);
      queue.retry(name);
    }
  }
}

/** This is where a real controller would call other systems. */
async function report(name: string): Promise<void> {
  const pod = pods.get(name);
  const stage = stageOf(pod);
  if (stage !== logged.get(name)) console.log(`${namespace}/${name}: ${stage}`);
  if (pod) logged.set(name, stage);
  else logged.delete(name);
}

function stageOf(pod: Pod | undefined): string {
  if (!pod) return 'Deleted';
  return pod.metadata.deletionTimestamp ? 'Terminating' : (pod.status?.phase ?? 'Pending');
}

async function playOnePod(): Promise<void> {
  const api = cluster.api(Pods);
  const spec = { containers: [{ name: 'main', image: 'nginx:1.27' }] };
  const finalizers = ['example.com/demo'];
  await pods.caughtUp(await api.create({ metadata: { name: 'web', finalizers }, spec }));
  await pods.caughtUp(await api.patch('web', { status: { phase: 'Running' } }, { subresource: 'status' }));
  await pods.caughtUp(await api.delete('web'));
  await pods.caughtUp(await api.patch('web', { metadata: { finalizers: null } }));
}
