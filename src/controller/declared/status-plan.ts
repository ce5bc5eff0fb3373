// What has to be written so that an object's status says what a controller has to say, and nothing that it no longer
// says. A server-side apply does just that, and `managedFields` tells whether it would change anything.
//
// Conditions are the exception, unless the CRD marks them as a list keyed by `type`. The server then takes the list for
// one value, and an apply would wipe out the conditions of others. Where there are any, the list is patched instead.
import { equalJson, isObject, type JsonObject } from '../../base/formats/index.js';
import type { Clock } from '../../base/time/index.js';
import { isApplyBy, memberOf, stepsOf, type AnyObject, type KubeObject } from '../../objects/resources/index.js';
import { findCondition, mergeConditions, type ConditionInput } from '../helpers/conditions.js';
import type { ReadyCondition } from './ready.js';

/** What a controller has to say of one object. */
export interface Statement {
  /** Undefined leaves what it has said before as it is. */
  readonly status: object | undefined;
  readonly ready: ReadyCondition | undefined;
  /** The generation that was reconciled. */
  readonly generation: number | undefined;
}

/** Who says it. */
interface Speaker {
  readonly fieldManager: string;
  readonly clock: Clock;
  /** The types of condition that it is known to write. In a list that is one value, nothing else tells. */
  readonly conditionTypes: ReadonlySet<unknown>;
}

/** The writes that it takes. Each is undefined if it would change nothing. */
interface StatusPlan {
  readonly conditionsToPatch: readonly JsonObject[] | undefined;
  readonly statusToApply: JsonObject | undefined;
}

/** Compares a statement with the live object, which must have its `managedFields`. */
export function planStatus(live: AnyObject, statement: Statement, speaker: Speaker): StatusPlan {
  const entries = live.metadata.managedFields ?? [];
  const own = entries.find((entry) => isApplyBy(speaker.fieldManager, entry, 'status'));
  const fields = memberOf(own?.fieldsV1, 'f:status');
  const said = (hasSteps(fields) ? partOf(live.status, fields) : {}) as JsonObject;
  const wanted = complete(live, statement.status ? (asJson(statement.status) as JsonObject) : said, statement, speaker);
  const unlessSaid = (status: JsonObject): JsonObject | undefined =>
    isSaid(status, said, live.status ?? {}) ? undefined : status;

  const [ours, present] = [conditionsIn(wanted), conditionsIn(live.status)];
  const oursOf = ({ type }: JsonObject): JsonObject | undefined => ours.find((condition) => condition.type === type);
  const isKeyed = entries.some(({ fieldsV1 }) => hasSteps(memberOf(memberOf(fieldsV1, 'f:status'), 'f:conditions')));
  if (isKeyed || said.conditions !== undefined || present.every(oursOf)) {
    return { conditionsToPatch: undefined, statusToApply: unlessSaid(wanted) };
  }
  const isDropped = ({ type }: JsonObject): boolean =>
    statement.status !== undefined && speaker.conditionTypes.has(type);
  const conditions = [
    ...present.filter((one) => oursOf(one) ?? !isDropped(one)).map((one) => oursOf(one) ?? one),
    ...ours.filter(({ type }) => !present.some((condition) => condition.type === type)),
  ];
  const { conditions: _patched, ...rest } = wanted;
  return {
    conditionsToPatch: equalJson(conditions, present) ? undefined : conditions,
    statusToApply: unlessSaid(rest),
  };
}

/** The conditions of a status. */
export function conditionsIn(status: unknown): JsonObject[] {
  const conditions = memberOf(status, 'conditions');
  return Array.isArray(conditions) ? conditions.filter(isObject) : [];
}

/** A status without its empty maps and lists, or undefined if nothing else is in it. */
export function withoutEmpties(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value : undefined;
  if (!isObject(value)) return value;
  const fields = Object.entries(value).map(([name, field]) => [name, withoutEmpties(field)] as const);
  return fields.some(([, field]) => field !== undefined) ? Object.fromEntries(fields) : undefined;
}

/** Adds `Ready` and `observedGeneration`, and fills in what a {@link ConditionInput} leaves out. */
function complete(
  live: KubeObject,
  status: JsonObject,
  { ready, generation }: Statement,
  { clock }: Speaker,
): JsonObject {
  const reconciled = { ...live, metadata: { ...live.metadata, generation } };
  const completed = (given: JsonObject): JsonObject => {
    if (given.lastTransitionTime !== undefined || given.reason === undefined) return given;
    const { type, status, reason, message, ...more } = given as JsonObject & ConditionInput;
    const conditions = mergeConditions(reconciled, [{ type, status, reason, message }], { clock });
    return { ...findCondition({ ...live, status: { conditions } } as KubeObject, type), ...more };
  };
  const given = conditionsIn(status);
  if (!ready) return given.length > 0 ? { ...status, conditions: given.map(completed) } : status;
  const { isFailure, ...condition } = ready;
  const conditions = [...given.filter(({ type }) => type !== 'Ready'), { type: 'Ready', ...condition }].map(completed);
  return { ...status, conditions, ...(generation !== undefined && { observedGeneration: generation }) };
}

const hasSteps = (fields: unknown): boolean => stepsOf(fields).length > 0;

/** The part of `value` that a manager owns. `fields` is that place in its `fieldsV1`. */
function partOf(value: unknown, fields: unknown): unknown {
  const steps = stepsOf(fields);
  if (steps.length === 0) return value;
  if (!Array.isArray(value)) {
    const parts = steps.map((step) => [step.slice(2), partOf(memberOf(value, step.slice(2)), memberOf(fields, step))]);
    return Object.fromEntries(parts.filter(([, part]) => part !== undefined));
  }
  const keys = steps.map((step) => ({ step, key: JSON.parse(step.slice(2)) as unknown }));
  return value.flatMap((item: unknown) => {
    const found = keys.find(({ key }) =>
      isObject(key)
        ? Object.keys(key).every((name) => equalJson(memberOf(item, name), key[name]))
        : equalJson(item, key),
    );
    return found ? [partOf(item, memberOf(fields, found.step))] : [];
  });
}

/** Whether applying `wanted` would change nothing. Nobody can own an empty keyed list, so any list passes for one. */
function isSaid(wanted: unknown, said: unknown, live: unknown): boolean {
  if (Array.isArray(wanted) && said === undefined) return wanted.length === 0 && Array.isArray(live);
  if (!isObject(wanted) || !isObject(live)) return equalJson(wanted, said);
  const names = Object.keys({ ...wanted, ...(said as object | undefined) });
  return names.every((name) => isSaid(wanted[name], memberOf(said, name), live[name]));
}

/** A value as the server will hold it: with dates as text, and without the fields that are `undefined` or `null`. */
function asJson(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asJson);
  if (!isObject(value)) return value;
  if (typeof value.toJSON === 'function') return JSON.parse(JSON.stringify(value));
  const fields = Object.entries(value).filter(([, field]) => field !== undefined && field !== null);
  return Object.fromEntries(fields.map(([name, field]) => [name, asJson(field)]));
}
