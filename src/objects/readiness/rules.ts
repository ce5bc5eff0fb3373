// The caller's own rules, which come before all of ours.
import { checkArgument, checkOptions, is } from '../../base/arguments/index.js';
import { callbackError, KubeError, notAsync } from '../../base/errors/index.js';
import { groupOf, textAt, type AnyObject } from '../resources/index.js';
import { oneLine } from '../../base/formats/index.js';
import type { Readiness } from './verdict.js';

/** Decides the readiness of one kind, in place of the library. */
export interface ReadinessRule {
  /** The API group, such as `example.com`. The core group is `''`. */
  readonly group: string;
  readonly kind: string;
  /** Must not be async. `undefined` passes the object on, to the next rule and at last to the library. */
  judge(object: AnyObject): Readiness | undefined;
}

const STATES = ['ready', 'waiting', 'failed', 'unknown'];

/** Throws unless `rules` is an array of rules. */
export function checkRules(rules: readonly ReadinessRule[]): void {
  checkArgument('rules', rules, is.array);
  for (const [index, rule] of rules.entries()) {
    checkArgument(`rules[${index}]`, rule, { ...is.object, expected: '{ group, kind, judge }' });
    checkOptions(rule, { group: is.checkedLater, kind: is.checkedLater, judge: is.checkedLater });
    checkArgument(`rules[${index}].group`, rule.group, {
      expected: 'an API group without a version, or "" for the core group',
      test: (value) => typeof value === 'string' && !value.includes('/') && value !== 'v1',
    });
    checkArgument(`rules[${index}].kind`, rule.kind, is.string);
    checkArgument(`rules[${index}].judge`, Reflect.get(rule, 'judge'), is.function);
  }
}

/** The verdict of the first rule that gives one. Throws `CALLBACK_FAILED` for a rule that throws or gives nonsense. */
export function byCallersRules(object: unknown, rules: readonly ReadinessRule[]): Readiness | undefined {
  const [group, kind] = [groupOf(object), textAt(object, 'kind')];
  try {
    for (const rule of rules) {
      const verdict =
        rule.group === group && rule.kind === kind ? notAsync(rule.judge(object as AnyObject)) : undefined;
      if (verdict === undefined) continue;
      if (!STATES.includes(textAt(verdict, 'state'))) {
        throw new KubeError('INVALID_ARGUMENT', `it must return undefined, or a state of ${STATES.join(', ')}`);
      }
      return { state: verdict.state, message: oneLine(textAt(verdict, 'message')) || 'a rule says so' };
    }
  } catch (thrown) {
    const key = [textAt(object, 'metadata.namespace'), textAt(object, 'metadata.name')].filter(Boolean).join('/');
    throw callbackError({ role: 'The readiness rule', kind, key }, thrown);
  }
  return undefined;
}
