// What can be waited for. A `Goal` judges one object, and `WaitGoal` is how a caller names one.
import { checkArgument, invalidArgument, is } from '../../base/arguments/index.js';
import { callbackError, KubeError } from '../../base/errors/index.js';
import { isObject, oneLine } from '../../base/formats/index.js';
import { isTerminating, keyOf, valueAt, type AnyObject } from '../../objects/resources/index.js';
import { conditionGoal, type WantedCondition } from './condition.js';
import { fieldGoal, type WantedField } from './field.js';
import { done, waiting, type Goal } from './goal.js';
import { READY, ROLLOUT } from './ready.js';

export { conditionGoal, type WantedCondition } from './condition.js';
export type { WantedField } from './field.js';
export { done, failed, waiting, type Ask, type Goal, type Verdict } from './goal.js';
export { COMPLETION, READY, ROLLOUT } from './ready.js';

/**
 * What to wait for: that of `waitForReady`, `waitForRollout`, `waitForDeletion`, `waitForCondition` or `waitFor`, that
 * the object exists (`'create'`), or a field.
 */
export type WaitGoal<T = AnyObject> =
  'ready' | 'rollout' | 'delete' | 'create' | WantedCondition | WantedField | ((object: T) => unknown);

/** The goal of being gone. An object that can still be judged has not reached it. */
export const DELETION: Goal = {
  wording: 'deleted',
  ifAbsent: { ...done('gone'), isFinal: true },
  metadataOnly: true,
  judge(object) {
    if (!isTerminating(object)) return waiting('its deletion has not been asked for');
    const { finalizers = [] } = object.metadata;
    return waiting(oneLine(`being deleted${finalizers.length > 0 ? `, held by ${finalizers.join(', ')}` : ''}`));
  },
};

const CREATION: Goal = { wording: 'created', judge: () => done('exists') };

const NAMED_GOALS = new Map<unknown, Goal>([
  ['ready', READY],
  ['rollout', ROLLOUT],
  ['delete', DELETION],
  ['create', CREATION],
]);

/** Checks what a caller asks to wait for, and gives the goals in their order. As in kubectl, `create` comes first. */
export function toGoals(wanted: WaitGoal<never> | readonly WaitGoal<never>[]): Goal[] {
  const goals = [wanted].flat().map(toGoal);
  if (goals.length === 0) throw invalidArgument('goal', 'at least one goal', wanted);
  return [...goals.filter((goal) => goal === CREATION), ...goals.filter((goal) => goal !== CREATION)];
}

function toGoal(goal: WaitGoal<never>): Goal {
  if (typeof goal === 'function') return predicateGoal(goal);
  if (typeof goal === 'object' && isObject(goal)) {
    return 'jsonPath' in goal ? fieldGoal(goal as WantedField) : conditionGoal(goal);
  }
  const named = NAMED_GOALS.get(goal);
  if (named) return named;
  const expected = '"ready", "rollout", "delete", "create", { type, status }, { jsonPath, value } or a function';
  throw invalidArgument('goal', expected, goal);
}

/** The goal that a function of the caller's returns something truthy. */
export function predicateGoal(predicate: (object: never) => unknown): Goal {
  checkArgument('predicate', predicate, is.function);
  return {
    wording: 'as expected',
    judge(object) {
      let result: unknown;
      try {
        result = predicate(object as never);
      } catch (thrown) {
        throw callbackError({ role: 'The predicate', kind: object.kind, key: keyOf(object.metadata) }, thrown);
      }
      if (typeof valueAt(result, 'then') !== 'function') {
        return result ? done('the predicate holds') : waiting('the predicate does not hold');
      }
      // A promise is truthy, and would end the wait at once.
      (result as PromiseLike<unknown>).then(undefined, () => undefined);
      throw new KubeError('INVALID_ARGUMENT', 'The predicate returned a promise. It must decide at once');
    },
  };
}
