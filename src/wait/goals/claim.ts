// A claim of a `WaitForFirstConsumer` class gets no volume until a pod needs it, so waiting for that would never end.
import type { Cluster } from '../../client/cluster/index.js';
import { hasCode, isPermanent, KubeError, messageOf } from '../../base/errors/index.js';
import { oneLine } from '../../base/formats/index.js';
import { Events, Pods, StorageClasses, type PersistentVolumeClaim, type Pod } from '../../objects/resources/index.js';
import { pending, done, waiting, type JudgeContext, type Verdict } from './goal.js';

/** Pods and classes come and go without a change to the claim. */
const ASK_AGAIN_MS = 5000;

/** Finds out whether a claim that is `unbound` lacks only a pod. */
export function judgeUnboundClaim(claim: PersistentVolumeClaim, { cluster }: JudgeContext, unbound: Verdict): Verdict {
  const { metadata, spec: { storageClassName: className, volumeName } = {} } = claim;
  const hasConsumer = metadata.annotations?.['volume.kubernetes.io/selected-node'] !== undefined;
  if (!className || volumeName || hasConsumer) return unbound;
  const because = (why: string): Verdict => waiting(oneLine(`${unbound.message}: ${why}`));

  const ask = async (signal: AbortSignal): Promise<Verdict> => {
    try {
      if (!(await waitsForConsumer(cluster, claim, className, signal))) return pending(unbound, ask, ASK_AGAIN_MS);
      const { items } = await cluster.api(Pods).list({ namespace: metadata.namespace, signal });
      const consumer = items.find((pod) => needs(pod, metadata.name));
      if (consumer) return pending(because(`pod ${consumer.metadata.name} waits for it`), ask, ASK_AGAIN_MS);
      return done(oneLine(`no pod uses it yet, and its class ${className} binds only then (WaitForFirstConsumer)`));
    } catch (error) {
      if (hasCode(error, 'NOT_FOUND')) {
        return pending(because(`its class ${className} does not exist`), ask, ASK_AGAIN_MS);
      }
      const verdict = because(`cannot tell whether it only lacks a pod. ${messageOf(error)}`);
      return error instanceof KubeError && isPermanent(error) ? verdict : pending(verdict, ask, ASK_AGAIN_MS);
    }
  };
  return pending(unbound, ask);
}

async function waitsForConsumer(
  cluster: Cluster,
  { metadata: { namespace, uid = '' } }: PersistentVolumeClaim,
  className: string,
  signal: AbortSignal,
): Promise<boolean> {
  try {
    return (await cluster.api(StorageClasses).get(className, { signal })).volumeBindingMode === 'WaitForFirstConsumer';
  } catch (error) {
    if (!hasCode(error, 'FORBIDDEN')) throw error;
    // A role in a namespace cannot grant classes, but the volume controller tells the same in an event.
    const fieldSelector = { 'involvedObject.uid': uid, reason: 'WaitForFirstConsumer' };
    return (await cluster.api(Events).list({ namespace, fieldSelector, signal })).items.length > 0;
  }
}

function needs({ metadata, spec, status }: Pod, claimName: string): boolean {
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return false;
  return (spec?.volumes ?? []).some(
    ({ name, ephemeral, persistentVolumeClaim }) =>
      (ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName) === claimName,
  );
}
