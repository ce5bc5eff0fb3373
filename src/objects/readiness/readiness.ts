// Whether an object of any kind is ready. The first of these that knows the kind decides: the caller's rules, the
// built-in kinds, the table of widely used projects, and the general rules.
import { checkOptions, is } from '../../base/arguments/index.js';
import { messageOf } from '../../base/errors/index.js';
import { byBuiltInKind, jobOutcome } from './built-in.js';
import { oneLine } from '../../base/formats/index.js';
import { isTerminating } from '../resources/index.js';
import { byGeneralRules } from './general/index.js';
import { byProject } from './projects.js';
import { byCallersRules, checkRules, type ReadinessRule } from './rules.js';
import { waiting, type Readiness } from './verdict.js';

/** The options of {@link readiness}. */
export interface ReadinessOptions {
  /** Your own rules, which come before the library's. */
  readonly rules?: readonly ReadinessRule[] | undefined;
}

/**
 * Says whether an object of any kind is ready, and names what decided. It is pure, and no object makes it throw. If one
 * of your rules throws, the state is `waiting`, and the message says why.
 *
 * @example
 * ```ts
 * readiness(certificate); // { state: 'waiting', message: 'Ready is False (DoesNotExist: Issuing certificate)' }
 * ```
 */
export function readiness(object: object, options: ReadinessOptions = {}): Readiness {
  checkOptions(options, { rules: is.array });
  const { rules = [] } = options;
  checkRules(rules);
  try {
    return byCallersRules(object, rules) ?? byLibraryRules(object);
  } catch (error) {
    return waiting(oneLine(messageOf(error)));
  }
}

/** {@link readiness} without the caller's rules. */
export function byLibraryRules(object: unknown): Readiness {
  // A Job that has ended keeps its outcome while it is cleaned up.
  if (isTerminating(object)) return jobOutcome(object) ?? waiting('being deleted');
  return byBuiltInKind(object) ?? byProject(object) ?? byGeneralRules(object);
}
