// What conditions say, judged by the words of their types.
import { outdated } from '../conditions.js';
import { oneLine } from '../../../base/formats/index.js';
import { describeCondition, textAt, type Condition } from '../../resources/index.js';
import { failed, ready, waiting } from '../verdict.js';
import { doubt, hint, weakenSideMatter, type Evidence, type Says } from './evidence.js';
import { isFirstStep, isNegative, isPositive, toneOfText, toneOfType, wordsOf } from './words.js';

/** Conditions that sum up the others. */
const SUMMARY = /^(Ready|Succeeded|Completed?)$/i;
/** The few that count beside a summary. The rest are often about optional features. */
const BESIDE_SUMMARY = [
  /^(Synced|Available|Healthy|Stalled|Failed|Failure|Error|Progressing|Issuing|RollingOut|Scaling(Up|Down))$/,
  /^Reconcil(ed|ing|(e|iation)(Succe|Fail|Error))/,
  /(Degraded|Updating|Upgrading|Terminal)$/,
];
/** Faults and work under way that by convention hold for as long as they are True, whatever turned True after them. */
const STANDING = /^(Degraded|Stalled|Progressing|Reconciling|Updating|Upgrading)$/;
const ALL_IS_WELL = ['Available=True', 'Progressing=False', 'Degraded=False'];
/** These are False when there is nothing to do, and when it is done. */
const ACTIVITY = /(Active|Running)$/;
/** These only remark on the object, or tell how it is set up, as `ErrorReportingEnabled` does. */
const REMARK = /(Enabled|Allowed|Supported|Limited|Managed|Warning)$/;
/** Reasons by which a condition says that it does not apply. */
const NOT_APPLICABLE =
  /Disabled|Skipped|Not(Applicable|Enabled)|^No\w+InProgress|Not?([A-Z]\w*)?(Required|Needed|Requested)/;
/** Reasons that may only repeat that a condition is False, as `NotScheduled` does for `Maintenance`. */
const MERE_DENIAL = /Not?[A-Z]|^Unknown$/;

const countsBesideSummary = (type: string): boolean => BESIDE_SUMMARY.some((pattern) => pattern.test(type));

/** Whether one of the conditions speaks for the whole object. */
export const hasSummary = (conditions: readonly Condition[]): boolean =>
  conditions.some(({ type }) => SUMMARY.test(type));

/** The evidence in one list of an object's conditions, a summary's first. */
export function evidenceInConditions(object: unknown, list: readonly Condition[], isOneOff: boolean): Evidence[] {
  const conditions = latestOfEachType(list);
  const summaries = conditions.filter(({ type }) => SUMMARY.test(type));
  // Beside `Ready`, a `Complete` is about one operation among others.
  const summary = summaries.find(({ type }) => /^ready$/i.test(type)) ?? summaries[0];
  const beside = conditions.filter(({ type }) => countsBesideSummary(type));
  const isSummaryCurrent = summary?.observedGeneration !== undefined && !outdated(object, summary);
  const contradicted = new Set([...earlierPhasesIn(conditions), ...detailsWhenAllIsWell(conditions)]);

  return (summary ? [summary, ...beside] : conditions).flatMap((condition) => {
    const says = judge(condition, isOneOff);
    if (!says) return [];
    // Controllers renew the summary for each generation, but not always what stands beside it.
    if (summary && condition !== summary && says === ready) return [];
    const staleness = outdated(object, condition);
    const evidence = staleness
      ? (isSummaryCurrent ? doubt : waiting)(oneLine(`${condition.type} is old: ${staleness}`))
      : (says === waiting && contradicted.has(condition) ? doubt : says)(describeCondition(condition));
    return weakenSideMatter(evidence, condition.type, textAt(object, 'kind'));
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

/** Some controllers add a condition for each phase, and never turn one False: `Creating`, `Error`, and then `Running`. */
function earlierPhasesIn(conditions: readonly Condition[]): Condition[] {
  const isLog = conditions.every(({ type, status }) => status === 'True' && wordsOf(type).length === 1);
  const last = conditions.at(-1);
  if (!isLog || !last || toneOfType(last.type) !== 'good') return [];
  return conditions.filter((one) => !STANDING.test(one.type) && one.lastTransitionTime < last.lastTransitionTime);
}

/** A controller that says all of {@link ALL_IS_WELL} has weighed what else is False, and does not mind it. */
function detailsWhenAllIsWell(conditions: readonly Condition[]): Condition[] {
  const said = conditions.map(({ type, status }) => `${type}=${status}`);
  if (!ALL_IS_WELL.every((one) => said.includes(one))) return [];
  return conditions.filter(
    ({ type, status }) => status === 'False' && !SUMMARY.test(type) && !countsBesideSummary(type),
  );
}

function judge(condition: Condition, isOneOff: boolean): Says | undefined {
  const { type, status } = condition;
  const [tone, isTrue] = [toneOfType(type), status.toLowerCase() === 'true'];
  if (tone === 'halted' || REMARK.test(type)) return undefined;
  if (tone === 'busy') return judgeWork(condition, isTrue);
  if (tone !== 'bad') return isTrue ? judgeMet(condition, isOneOff) : judgeUnmet(condition);
  // A list of faults may leave the status out.
  if (!isTrue && status !== '') return undefined;
  return /^Stalled$|Terminal$/.test(type) ? failed : waiting;
}

/** A condition that tells of work under way. */
function judgeWork({ type, reason }: Condition, isTrue: boolean): Says | undefined {
  const reasonTone = toneOfText(reason);
  // As on a Deployment, `Progressing` may stay True when all is done, and turn False to give up.
  if (!isTrue) return type === 'Progressing' && reasonTone === 'bad' && reason !== 'Unknown' ? waiting : undefined;
  if (reasonTone !== 'good') return waiting;
  return type === 'Progressing' ? undefined : type === 'Reconciling' ? doubt : waiting;
}

/** A condition that is not True, and names neither a fault nor work. */
function judgeUnmet({ type, reason, message }: Condition): Says | undefined {
  if (!SUMMARY.test(type) && NOT_APPLICABLE.test(reason)) return undefined;
  const tone = toneOfType(type);
  if (isPositive(tone) && !ACTIVITY.test(type)) return waiting;
  // The type does not tell whether False is bad, so only the reason can, or less surely the message.
  if (!isNegative(toneOfText(reason))) return toneOfText(message) === 'bad' ? hint : undefined;
  return tone === undefined && MERE_DENIAL.test(reason) ? doubt : waiting;
}

/** A condition that is True, and names neither a fault nor work. */
function judgeMet({ type, reason, message }: Condition, isOneOff: boolean): Says | undefined {
  if (/^ready$/i.test(type)) return ready;
  const [tone, reasonTone] = [toneOfType(type), toneOfText(reason)];
  // An end is not always a success, as in `Complete` for the reason `JobFailed`.
  if (/(Failed|Failure|Error)$/.test(reason) && reasonTone === 'bad') return waiting;
  // The Operator SDK's operators say "Running reconciliation" while they work.
  if (type === 'Running' && (isOneOff || (reason === 'Running' && /reconcil/i.test(message)))) return waiting;
  if (isFirstStep(type) || (isOneOff && /(Accepted|Admitted|Created|Valid)$/.test(type))) return hint;
  return (tone ?? reasonTone) === 'good' ? ready : undefined;
}
