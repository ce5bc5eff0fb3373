// A controller runs on one cluster, or on each cluster of a set. The runs on a set share no queue and no worker, so a
// cluster that is dead or slow delays no other.
import { onAbort, Scope } from '../base/cancellation/index.js';
import { ClusterSet } from '../caches/compose/index.js';
import type { SharedInformerFactory } from '../caches/informer/index.js';

/** One cluster that a controller runs on. */
export interface Member {
  /** Its name in a `ClusterSet`. Undefined for the only cluster. */
  readonly name: string | undefined;
  readonly informers: SharedInformerFactory;
}

/**
 * Runs `work` for the only cluster, or for each that is in the set or joins it, in a scope that ends when that cluster
 * leaves or closes. Resolves when all work has ended and no more can begin. If one rejects, the others are ended too.
 */
export async function runOnEachCluster(
  target: SharedInformerFactory | ClusterSet,
  signal: AbortSignal | undefined,
  work: (member: Member, scope: Scope) => Promise<void>,
): Promise<void> {
  const runOn = async (member: Member, ...parents: (AbortSignal | undefined)[]): Promise<void> => {
    using scope = new Scope(...parents, member.informers.cluster.signal);
    await work(member, scope);
  };
  if (!(target instanceof ClusterSet)) return runOn({ name: undefined, informers: target }, signal);

  using all = new Scope(signal, target.signal);
  const running = new Map<string, Promise<void>>();
  const failures: unknown[] = [];
  target.forEach((member) => {
    // A cluster that comes back waits for its last run to end, so that no object is reconciled twice at once.
    const done: Promise<void> = Promise.resolve(running.get(member.name))
      .then(() => runOn(member, all.signal, member.signal))
      .catch((error: unknown) => {
        failures.push(error);
        all.abort(error);
      })
      .finally(() => running.get(member.name) === done && running.delete(member.name));
    running.set(member.name, done);
  }, all.signal);
  await new Promise((resolve) => onAbort(all.signal, resolve));
  await Promise.all(running.values());
  if (failures.length > 0) throw failures[0];
}
