import { isSilent, type Cluster, type Logger } from '../cluster/index.js';
import { warn, type KubeError } from '../errors/index.js';

/** A logger that adds `bound` to the fields of every line. */
export function withFields(logger: Logger, bound: object): Logger {
  const at = (level: keyof Logger) => (fields: object, message: string) =>
    logger[level]({ ...bound, ...fields }, message);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** For an error that has been logged. If the cluster has no logger, nobody saw that, so it becomes a process warning. */
export function warnUnlessLogged(cluster: Cluster, error: KubeError, source: object): void {
  if (isSilent(cluster.logger)) warn(error, source, cluster.clock);
}
