// `--follow`: the logs of what is waited for, between the lines of the wait.
import { messageOf } from '../../base/errors/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import { followLogs, hasLogs } from '../../logs/index.js';
import { wrongCall } from '../exit.js';
import type { Session } from '../session.js';
import type { FoundTarget } from './targets.js';

/**
 * Runs the wait, and prints the targets' logs up to its end. The outcome is the wait's alone: a script must not take a
 * migration for failed because its log could not be read.
 */
export async function waitWithLogs(
  cluster: Cluster,
  targets: readonly FoundTarget[],
  wait: () => Promise<unknown>,
  { out, err, signal }: Session,
): Promise<void> {
  const sources = targets.filter(({ resource }) => hasLogs(resource));
  if (sources.length === 0) throw wrongCall('--follow needs a pod, or a workload that has pods');
  const until = wait();
  const print = async ({ resource, ...rest }: FoundTarget): Promise<void> => {
    const which = 'name' in rest ? { metadata: rest } : rest;
    for await (const entry of followLogs(cluster, resource, which, { until, signal })) {
      if (entry.type === 'gap') err.warning(entry.message);
      else out.line(['dim', `[${entry.pod}/${entry.container}]`], ' ', entry.text);
      await out.drained(signal);
    }
  };
  const warn = (error: unknown): void => err.warning(`Logs are missing. ${messageOf(error)}`);
  const printed = Promise.all(sources.map((source) => print(source).catch(warn)));
  await until.finally(() => printed);
  signal.throwIfAborted();
}
