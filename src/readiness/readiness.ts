import { checkOptions, is } from '../arguments/index.js';
import { messageOf } from '../errors/index.js';
import { byCallersRules, checkRules, type ReadinessRule } from './rules.js';
import { resourceStatus } from './upstream/resource-status.js';
import { failed, ready, unknown, waiting, type Readiness } from './verdict.js';

/** The options of {@link readiness}. */
export interface ReadinessOptions {
  /** Your own rules, which come before the library's. */
  readonly rules?: readonly ReadinessRule[] | undefined;
}

/** Says whether an object of any kind is ready. */
export function readiness(object: object, options: ReadinessOptions = {}): Readiness {
  checkOptions(options, { rules: is.array });
  const { rules = [] } = options;
  checkRules(rules);
  try {
    const own = byCallersRules(object, rules);
    if (own) return own;
    const { status, message } = resourceStatus(object);
    if (status !== 'Current') return (status === 'Failed' ? failed : waiting)(message);
    return (message === 'exists' ? unknown : ready)(message);
  } catch (error) {
    return waiting(messageOf(error));
  }
}
