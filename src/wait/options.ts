import { checkArgument, checkOptions, is, oneOf } from '../base/arguments/index.js';
import type { Cluster } from '../client/cluster/index.js';
import { KubeError } from '../base/errors/index.js';
import { checkFactory, type SharedInformerFactory } from '../caches/informer/index.js';
import { checkRules, type ReadinessRule } from '../objects/readiness/index.js';
import { isNamespace } from '../objects/resources/index.js';
import { CAUSE_CODES, type CauseCode } from './diagnosis/index.js';
import type { WaitProgress } from './progress.js';

/** The options of every wait. */
export interface WaitOptions {
  /** For the targets that state none. Default: the context's for a name, and all namespaces for a selector. */
  readonly namespace?: string | undefined;
  /** Rejects with `TIMEOUT` after this long. Default: 5 minutes. `Infinity` never does, and 0 looks just once. */
  readonly timeoutMs?: number | undefined;
  /** @internal How much of `timeoutMs` has passed already, if that is the time for more than this wait. */
  readonly spentMs?: number | undefined;
  /** Rejects with `signal.reason`. */
  readonly signal?: AbortSignal | undefined;
  /** Called once the objects have been read, and whenever what it is told changes. If it throws, the wait goes on. */
  readonly onProgress?: ((progress: WaitProgress) => unknown) | undefined;
  /** Takes an empty list, or a selector that matches nothing, for success. A wait for deletion always does. */
  readonly allowEmpty?: boolean | undefined;
  /** @internal A selector may match nothing if another matches something, as in the command's `wait all -l app=web`. */
  readonly isOneMatchEnough?: boolean | undefined;
  /** Your own rules for what is ready, which come before the library's. */
  readonly rules?: readonly ReadinessRule[] | undefined;
  /**
   * How long a new pod must stay up before it counts as ready, unless probes or `minReadySeconds` vouch for it.
   * Default: 5 s. With 0, the wait takes Kubernetes' word.
   */
  readonly stableForMs?: number | undefined;
  /** Rejects with `NO_EVIDENCE` for an object whose readiness stays `unknown`. Default: such an object passes. */
  readonly requireEvidence?: boolean | undefined;
  /**
   * Rejects with `RESOURCE_FAILED` as soon as a cause with one of these codes is certain to stay. `true` means all that
   * only a person can cure, such as a bad image, a missing Secret or a crash loop.
   */
  readonly failOn?: boolean | readonly CauseCode[] | undefined;
  /** Adds a crashed container's termination message, and so many lines of its log, to its cause. They may hold secrets. */
  readonly logLines?: number | undefined;
  /** Shares this factory's watches: one for each kind and namespace, whatever names are waited for. */
  readonly informers?: SharedInformerFactory | undefined;
}

const MOST_LOG_LINES = 1000;

const RULES = {
  namespace: isNamespace,
  timeoutMs: is.duration,
  spentMs: is.duration,
  signal: is.signal,
  onProgress: is.function,
  allowEmpty: is.boolean,
  isOneMatchEnough: is.boolean,
  rules: is.array,
  stableForMs: is.duration,
  requireEvidence: is.boolean,
  failOn: {
    expected: 'true, false or an array of cause codes',
    test: (value: unknown) => is.boolean.test(value) || is.array.test(value),
  },
  logLines: {
    expected: `a whole number from 0 to ${MOST_LOG_LINES}`,
    test: (value: unknown) => value === 0 || (is.count.test(value) && (value as number) <= MOST_LOG_LINES),
  },
  informers: is.checkedLater,
};

/** Throws for an option that is unknown or wrong. */
export function checkWaitOptions(options: WaitOptions, cluster: Cluster): void {
  checkOptions(options, RULES);
  const { rules = [], failOn, informers } = options;
  checkRules(rules);
  for (const code of typeof failOn === 'object' ? failOn : [])
    checkArgument('A code in failOn', code, oneOf(...CAUSE_CODES));
  if (informers === undefined) return;
  checkFactory(informers);
  if (informers.cluster !== cluster) {
    throw new KubeError('INVALID_ARGUMENT', 'informers must be a factory for the cluster of the wait');
  }
}
