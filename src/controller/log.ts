// Where a controller's errors and log lines go.
import { show } from '../base/arguments/index.js';
import { isSilent, type Cluster, type Logger } from '../client/cluster/index.js';
import { callbackError, callbackStack, callSafely, KubeError, warn } from '../base/errors/index.js';
import type { Member } from './clusters.js';
import type { Definition } from './definition.js';

/** A logger that adds `bound` to the fields of every line. */
export function withFields(logger: Logger, bound: object): Logger {
  const at = (level: keyof Logger) => (fields: object, message: string) =>
    logger[level]({ ...bound, ...fields }, message);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** For an error that has been logged. If the cluster has no logger, nobody saw that, so it becomes a process warning. */
export function warnUnlessLogged(cluster: Cluster, error: KubeError, source: object): void {
  // All failed reconciles have one code, and one that keeps failing must not hide the others.
  if (isSilent(cluster.logger)) warn(error, source, cluster.clock, error.message);
}

/** Speaks for one controller on one cluster. */
export class ControllerLog {
  readonly log: Logger;
  readonly #definition: Definition;
  readonly #member: Member;
  readonly #warnings = new Set<string>();

  constructor(definition: Definition, member: Member) {
    this.#definition = definition;
    this.#member = member;
    const where = member.name === undefined ? {} : { cluster: member.name };
    this.log = withFields(member.informers.cluster.logger, { controller: definition.name, ...where });
  }

  /** Logs a failure, and tells `onError`. */
  error(failure: KubeError): void {
    const { cluster } = this.#member.informers;
    const { resource, options } = this.#definition;
    const { onError = (error: KubeError): void => warnUnlessLogged(cluster, error, this.#definition) } = options;
    const error = this.#namingCluster(failure);
    this.log.error({ key: error.key, code: error.code, stack: callbackStack(error) }, error.message);
    callSafely(
      () => onError(error),
      (thrown) =>
        warn(callbackError({ role: 'onError', kind: resource?.kind }, thrown), this.#definition, cluster.clock),
    );
  }

  /** Says once what is no failure, and so is not for `onError`. */
  warning(problem: KubeError): void {
    if (this.#warnings.has(problem.message)) return;
    this.#warnings.add(problem.message);
    this.log.warn({ code: problem.code }, problem.message);
    warnUnlessLogged(this.#member.informers.cluster, problem, problem);
  }

  #namingCluster(error: KubeError): KubeError {
    const { name } = this.#member;
    if (name === undefined) return error;
    const { code, message, key } = error;
    const cause = code === 'CALLBACK_FAILED' ? error.cause : error;
    return new KubeError(code, `In the cluster ${show(name)}: ${message}`, { cause, key });
  }
}
