// The building blocks of the tables of kinds.
import { outdated } from './conditions.js';
import { oneLine } from '../../base/formats/index.js';
import { describeCondition, findCondition, textAt } from '../resources/index.js';
import { byGeneralRules } from './general/index.js';
import { failed, ready, waiting, type Readiness } from './verdict.js';

/** Judges the objects of one kind. */
export type Judge = (object: unknown) => Readiness;

/** For a kind that no controller reports on. */
export const exists: Judge = () => ready('exists');

/** The general rules, for a kind whose controller always reports. Each of `types` is a condition that must be True. */
export function reports(...types: string[]): Judge {
  return (object) => {
    const verdict = byGeneralRules(object);
    if (verdict.state === 'waiting' || verdict.state === 'failed') return verdict;
    const unmet = types.map((type) => byCondition(type)(object)).find(({ state }) => state !== 'ready');
    if (unmet) return unmet;
    return verdict.state === 'ready'
      ? verdict
      : waiting(`its controller has not reported it ready: ${verdict.message}`);
  };
}

/** For a kind that one condition decides. */
export function byCondition(type: string): Judge {
  return (object) => {
    const condition = findCondition(object, type);
    if (!condition) return waiting(`it has no ${type} condition yet`);
    const staleness = outdated(object, condition);
    return staleness
      ? waiting(staleness)
      : (condition.status === 'True' ? ready : waiting)(describeCondition(condition));
  };
}

/** For a kind that one field decides. Any value but those that are listed means waiting. */
export function byField(path: string, readyValues: readonly string[], failedValues: readonly string[] = []): Judge {
  return (object) => {
    const [value, why] = [textAt(object, path), textAt(object, 'status.message') || textAt(object, 'status.reason')];
    if (value === '') return waiting(`it has no ${path} yet`);
    const verdict = readyValues.includes(value) ? ready : failedValues.includes(value) ? failed : waiting;
    return verdict(oneLine(`${path} is ${value}${why && ` (${why})`}`));
  };
}

/** The verdict `as`, if one of the conditions of those types is True. */
export function ifTrue(object: unknown, types: readonly string[], as: typeof ready): Readiness | undefined {
  const condition = types.map((type) => findCondition(object, type, 'True')).find(Boolean);
  return condition && as(describeCondition(condition));
}

/** Waiting, if the status is that of an earlier generation. */
export function ifOutdated(object: unknown): Readiness | undefined {
  const staleness = outdated(object);
  return staleness === undefined ? undefined : waiting(staleness);
}
