import { is, type Rule } from '../../../base/arguments/index.js';
import { BUILT_IN_RULES, unreadable } from './built-in-status.js';
import {
  conditionsOf,
  describeCondition,
  groupKind,
  integerAt,
  isTerminating,
  itemsAt,
  valueAt,
} from '../../resources/index.js';
import { notObserved } from '../conditions.js';
import { failed, ready, waiting, type Readiness } from '../verdict.js';

/** Whether an object has become what its spec asks for. */
export interface ResourceStatus {
  readonly status: 'Current' | 'InProgress' | 'Failed' | 'Terminating';
  /** What is still unmet, or what was achieved. It is for people, and may change. */
  readonly message: string;
}

const isInteger: Rule = { expected: 'a whole number', test: Number.isInteger };

/**
 * Decides as kstatus does, for an object of any kind. A kind without rules of its own is judged by its
 * `observedGeneration` and its `Reconciling`, `Stalled` and `Ready` conditions, and is `Current` if it has none.
 * Throws `BAD_OBJECT` where kstatus gives an error: one of those fields has the wrong type, or a Pod's phase is unknown.
 *
 * @param now - Matters only for a Pod that cannot be scheduled, which counts as `Failed` once it is 15 s old.
 */
export function resourceStatus(object: object, now: Date = new Date()): ResourceStatus {
  checkField(object, 'metadata.deletionTimestamp', is.string);
  if (isTerminating(object)) return { status: 'Terminating', message: 'being deleted' };
  const { state, message } = kstatusVerdict(object, now);
  return { status: state === 'ready' ? 'Current' : state === 'failed' ? 'Failed' : 'InProgress', message };
}

/** The same in the library's own words, for an object that is not being deleted. */
export function kstatusVerdict(object: object, now = new Date()): Readiness {
  return (
    byGeneration(object) ??
    byStandardConditions(object) ??
    BUILT_IN_RULES.get(groupKind(object))?.(object, now) ??
    byReadyCondition(object)
  );
}

function byGeneration(object: object): Readiness | undefined {
  checkField(object, 'metadata.generation', isInteger);
  const generation = integerAt(object, 'metadata.generation');
  if (generation === undefined) return undefined;
  checkField(object, 'status.observedGeneration', isInteger);
  const observed = integerAt(object, 'status.observedGeneration') ?? generation;
  return observed === generation ? undefined : waiting(notObserved(generation, observed));
}

function byStandardConditions(object: object): Readiness | undefined {
  checkField(object, 'status', is.object);
  checkField(object, 'status.conditions', is.array);
  for (const [index, condition] of itemsAt(object, 'status.conditions').entries()) {
    const name = `status.conditions[${index}]`;
    if (!is.object.test(condition ?? {})) throw unreadable(`${name} is not an object`);
    for (const field of ['type', 'status', 'reason', 'message']) checkField(condition, field, is.string, `${name}.`);
  }
  const condition = conditionsOf(object).find(
    ({ type, status }) => status === 'True' && (type === 'Reconciling' || type === 'Stalled'),
  );
  return condition && (condition.type === 'Stalled' ? failed : waiting)(describeCondition(condition));
}

function byReadyCondition(object: object): Readiness {
  const condition = conditionsOf(object).find(
    ({ type, status }) => type === 'Ready' && ['True', 'False', 'Unknown'].includes(status),
  );
  if (!condition) return ready('exists');
  return (condition.status === 'True' ? ready : waiting)(describeCondition(condition));
}

/** The value stays out of the message, as nothing says what a field of the wrong type holds. */
function checkField(object: unknown, path: string, { expected, test }: Rule, prefix = ''): void {
  const value = valueAt(object, path);
  if (value !== undefined && !test(value)) throw unreadable(`${prefix}${path} is not ${expected}`);
}
