// Two shapes that mean trouble at any depth of a status: a container's state, and a finding at the level of an error.
import { isObject, oneLine } from '../../../base/formats/index.js';
import { integerAt, itemsAt, textAt, valueAt } from '../../resources/index.js';
import { isPastOrWish } from '../conditions.js';
import { waiting } from '../verdict.js';
import { hint, weakenSideMatter, type Evidence } from './evidence.js';

/** As deep as `status.pods[0].containerStatuses[0].state`. */
const DEEPEST = 5;
const ERROR_LEVEL = /^(error|critical|fatal)$/i;

/** The evidence in `value` and in all that it holds. Conditions have rules of their own. */
export function evidenceInFindings(value: unknown, path: string, kind: string, depth = DEEPEST): Evidence[] {
  const evidence = judgeContainer(value, path) ?? (path.endsWith(']') ? judgeFinding(value, path) : undefined);
  if (evidence) return [weakenSideMatter(evidence, path, kind)];
  if (depth === 0) return [];
  if (Array.isArray(value))
    return value.flatMap((item, at) => evidenceInFindings(item, `${path}[${at}]`, kind, depth - 1));
  return Object.entries(isObject(value) ? value : {})
    .filter(([field]) => !isPastOrWish(field) && field !== 'conditions')
    .flatMap(([field, inner]) => evidenceInFindings(inner, `${path}.${field}`, kind, depth - 1));
}

/** Controllers copy a pod's `ContainerState` as it is: `{ waiting: { reason } }` or `{ terminated: { exitCode } }`. */
function judgeContainer(state: unknown, path: string): Evidence | undefined {
  const [awaits, ending] = [textAt(state, 'waiting.reason'), textAt(state, 'terminated.reason')];
  const exitCode = integerAt(state, 'terminated.exitCode');
  if (awaits) return waiting(oneLine(`${path} is waiting (${awaits})`));
  if (exitCode === undefined && !ending) return undefined;
  const isClean = exitCode === undefined ? ending === 'Completed' : exitCode === 0;
  return (isClean ? hint : waiting)(oneLine(`${path} has ended (${ending || `exit code ${String(exitCode)}`})`));
}

/** An item of a list that is marked as an error, or that has `errors` of its own. */
function judgeFinding(item: unknown, path: string): Evidence | undefined {
  const isError = ['level', 'severity', 'type'].some((field) => ERROR_LEVEL.test(textAt(item, field)));
  const finding = isError ? item : itemsAt(item, 'errors')[0];
  if (finding === undefined) return undefined;
  const text = [finding, valueAt(finding, 'message'), valueAt(finding, 'reason')].find(
    (one) => typeof one === 'string',
  );
  return waiting(oneLine(`${path} reports an error${text ? ` (${text})` : ''}`));
}
