// What conditions say, judged by the words of their types.
import { outdated } from '../conditions.js';
import type { Condition } from '../fields.js';
import { describeCondition, oneLine } from '../phrases.js';
import { failed, ready, waiting, type Readiness } from '../verdict.js';
import { isNegative, isPositive, toneOfText, toneOfType } from './words.js';

/** Conditions that sum up the others. */
const SUMMARY = /^(Ready|Succeeded|Completed?)$/i;
/** The few that count beside a summary. The rest are often about optional features. */
const BESIDE_SUMMARY =
  /^(Synced|Available|Healthy|Progressing|Reconciling|Issuing|Stalled|Failed|Failure|Error)$|(Degraded|Updating|Upgrading|Terminal)$/;
/** These are False when there is nothing to do, and when it is done. */
const ACTIVITY = /(Active|Running)$/;
/** These tell how the object is set up, as `ErrorReportingEnabled` does. */
const SETTING = /(Enabled|Allowed|Supported|Limited|Managed)$/;
/** Reasons by which a condition says that it does not apply. */
const NOT_APPLICABLE = /Disabled|Skipped|Not(Required|Needed|Applicable|Enabled|Requested)/;

/** Whether one of the conditions speaks for the whole object. */
export const hasSummary = (conditions: readonly Condition[]): boolean =>
  conditions.some(({ type }) => SUMMARY.test(type));

/** The evidence in one list of an object's conditions, a summary's first. */
export function evidenceInConditions(object: unknown, list: readonly Condition[], isOneOff: boolean): Readiness[] {
  const conditions = latestOfEachType(list);
  const summaries = conditions.filter(({ type }) => SUMMARY.test(type));
  // Beside `Ready`, a `Complete` is about one operation among others.
  const summary = summaries.find(({ type }) => /^ready$/i.test(type)) ?? summaries[0];
  const counting = summary ? [summary, ...conditions.filter(({ type }) => BESIDE_SUMMARY.test(type))] : conditions;
  return counting.flatMap((condition) => {
    const verdict = judge(condition, isOneOff);
    if (!verdict) return [];
    // Controllers renew the summary for each generation, but not always what is fine beside it.
    if (summary && condition !== summary && verdict === ready) return [];
    const staleness = outdated(object, condition);
    return staleness
      ? waiting(oneLine(`${condition.type} is old: ${staleness}`))
      : verdict(describeCondition(condition));
  });
}

/** Some controllers append to the list, and so keep a history in it. */
function latestOfEachType(conditions: readonly Condition[]): Condition[] {
  const latest = new Map<string, Condition>();
  for (const condition of conditions) {
    const other = latest.get(condition.type);
    if (!other || other.lastTransitionTime <= condition.lastTransitionTime) latest.set(condition.type, condition);
  }
  return [...latest.values()];
}

function judge({ type, status, reason, message }: Condition, isOneOff: boolean): typeof ready | undefined {
  const [tone, reasonTone] = [toneOfType(type), toneOfText(reason)];
  const isTrue = status.toLowerCase() === 'true';

  if (tone === 'halted' || SETTING.test(type)) return undefined;
  if (tone === 'bad') {
    // A list of faults may leave the status out.
    if (!isTrue && status !== '') return undefined;
    return /^Stalled$|Terminal$/.test(type) ? failed : waiting;
  }
  if (tone === 'busy') {
    // As on a Deployment, `Progressing` may stay True when all is done, and turn False to give up.
    if (isTrue) return type === 'Progressing' && reasonTone === 'good' ? undefined : waiting;
    return type === 'Progressing' && reasonTone === 'bad' ? waiting : undefined;
  }
  if (!isTrue) {
    if (!SUMMARY.test(type) && NOT_APPLICABLE.test(reason)) return undefined;
    return (isPositive(tone) && !ACTIVITY.test(type)) || isNegative(reasonTone) ? waiting : undefined;
  }
  if (/^ready$/i.test(type)) return ready;
  // An end is not always a success, as in `Complete` for the reason `JobFailed`.
  if (/(Failed|Failure|Error)$/.test(reason) && reasonTone === 'bad') return waiting;
  // The Operator SDK's operators say "Running reconciliation" while they work.
  if (type === 'Running' && (isOneOff || (reason === 'Running' && /reconcil/i.test(message)))) return waiting;
  return tone === 'good' || (tone === undefined && reasonTone === 'good') ? ready : undefined;
}
