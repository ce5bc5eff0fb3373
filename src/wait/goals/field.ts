import { checkArgument, checkOptions, is, show } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import { parseJsonPath } from '../../base/formats/json-path.js';
import { oneLine } from '../../base/formats/index.js';
import { jobOutcome } from '../../objects/readiness/index.js';
import { keyOf, type KubeObject } from '../../objects/resources/index.js';
import { ifEnded, isReplacedPod } from './ended.js';
import { done, waiting, type Goal, type Verdict } from './goal.js';

/** A field to wait for, as with `kubectl wait --for=jsonpath=`. */
export interface WantedField {
  /** In kubectl's grammar, such as `{.status.phase}`. The braces and the first dot may be left out. */
  readonly jsonPath: string;
  /** The text that the field must have. Default: any value will do. */
  readonly value?: string | undefined;
}

/** The goal that a JSONPath matches one field, which has the value if one is given. */
export function fieldGoal(wanted: WantedField): Goal {
  checkOptions(wanted, { jsonPath: is.text, value: is.text });
  checkArgument('jsonPath', wanted.jsonPath, is.text);
  const find = parseJsonPath(wanted.jsonPath);
  const [path, value] = [oneLine(wanted.jsonPath), wanted.value?.trim()];
  // A value is quoted only from the status. Elsewhere it may be a Secret's data, or a password in `env`.
  const isInStatus = /^\{?\$?\.?status\./.test(path);
  const isSettledByEnd = /^\{?\$?\.?status\.(phase|succeeded)\}?$/.test(path);

  const judgeField = (object: KubeObject): Verdict => {
    const refuse = (problem: string): KubeError =>
      new KubeError('INVALID_ARGUMENT', oneLine(`In ${object.kind} ${keyOf(object.metadata)}, ${path} ${problem}`));
    const matches = find(object).filter((match) => match !== null);
    if (matches.length > 1) throw refuse(`matches ${matches.length} values. It must match one`);
    const [match] = matches as (string | number | boolean | object)[];
    if (match === undefined) return waiting(`${path} matches nothing`);
    if (value === undefined) return done(`${path} is set`);
    if (typeof match === 'object') throw refuse('is an object or a list, which cannot be compared with a value');
    const actual = String(match).trim();
    if (!isInStatus) return actual === value ? done(`${path} has the value`) : waiting(`${path} has another value`);
    const says = `${path} is ${oneLine(show(actual))}`;
    return actual === value ? done(says) : waiting(`${says}, not ${oneLine(show(value))}`);
  };
  return {
    wording: 'as expected',
    // One that meets the goal stays, since the caller may be waiting for just that end.
    ignores: (object) => isInStatus && isReplacedPod(object) && judgeField(object).state !== 'done',
    judge(object) {
      const verdict = judgeField(object);
      if (verdict.state === 'done') return { ...verdict, isFinal: jobOutcome(object) !== undefined };
      return (isSettledByEnd ? ifEnded(object, verdict.message) : undefined) ?? verdict;
    },
  };
}
