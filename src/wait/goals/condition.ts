import { checkArgument, checkOptions, is } from '../../base/arguments/index.js';
import { oneLine } from '../../base/formats/index.js';
import { jobOutcome, outdated, partsOf } from '../../objects/readiness/index.js';
import { conditionsOf, describeCondition, type Condition, type KubeObject } from '../../objects/resources/index.js';
import { ifEnded, isReplacedPod } from './ended.js';
import { done, waiting, type Goal, type Verdict } from './goal.js';

/** A condition to wait for. Case does not matter, as in kubectl. */
export interface WantedCondition {
  readonly type: string;
  /** Default: `True`. */
  readonly status?: string | undefined;
}

/**
 * The lists in which Gateway API and OpenShift's routes tell of the object itself. Other lists tell of its components,
 * which may have a condition long before the object does.
 */
const SPEAK_FOR_OBJECT = ['parents', 'ancestors', 'listeners', 'ingress'];

const equalFolded = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** The goal that the current generation has a condition: the object itself, or else each of its parents or listeners. */
export function conditionGoal(wanted: string | WantedCondition): Goal {
  const fields = typeof wanted === 'string' ? { type: wanted } : wanted;
  checkArgument('condition', fields, { expected: 'a type such as "Ready", or { type, status }', test: is.object.test });
  checkOptions<WantedCondition>(fields, { type: is.text, status: is.text });
  const { type, status = 'True' }: WantedCondition = fields;
  checkArgument('type', type, is.text);
  const isWanted = (condition: Condition): boolean => equalFolded(condition.type, type);

  const judgeList = (object: KubeObject, conditions: readonly Condition[]): Verdict => {
    const condition = conditions.find(isWanted);
    if (!condition) return waiting(oneLine(`it has no ${type} condition`));
    const staleness = outdated(object, condition);
    if (staleness) return waiting(staleness);
    return (equalFolded(condition.status, status) ? done : waiting)(describeCondition(condition));
  };
  const judgeObject = (object: KubeObject): Verdict => {
    const own = conditionsOf(object);
    const parts = own.some(isWanted) ? [] : partsOf(object).filter(({ field }) => SPEAK_FOR_OBJECT.includes(field));
    const fieldsWithIt = new Set(parts.filter(({ conditions }) => conditions.some(isWanted)).map(({ field }) => field));
    const verdicts = parts
      .filter(({ field }) => fieldsWithIt.has(field))
      .map(({ path, conditions }) => {
        const { state, message } = judgeList(object, conditions);
        return { state, message: `${path}: ${message}` };
      });
    return verdicts.find(({ state }) => state !== 'done') ?? verdicts[0] ?? judgeList(object, own);
  };
  // Only the conditions that an eviction brings about make an evicted pod what the caller means.
  const isAboutEviction = equalFolded(status, 'False') || equalFolded(type, 'DisruptionTarget');
  return {
    wording: oneLine(equalFolded(status, 'True') ? type : `${type}=${status}`),
    ignores: (object) => isReplacedPod(object) && !(isAboutEviction && judgeObject(object).state === 'done'),
    judge(object) {
      const verdict = judgeObject(object);
      if (verdict.state === 'done') return { ...verdict, isFinal: jobOutcome(object) !== undefined };
      // The kubelet still turns conditions False while it clears a pod away.
      const mayYetHold = object.kind === 'Pod' && equalFolded(status, 'False') && conditionsOf(object).some(isWanted);
      return (mayYetHold ? undefined : ifEnded(object, verdict.message)) ?? verdict;
    },
  };
}
