// The rules for a kind that we know nothing about. They gather evidence from the status, and evidence against comes first.
import { isObject, type JsonObject } from '../../../base/formats/index.js';
import { isPastOrWish, notObserved, partsOf } from '../conditions.js';
import { conditionsOf, generationAt, integerAt, textAt, valueAt } from '../../resources/index.js';
import { unknown, waiting, type Readiness } from '../verdict.js';
import { evidenceInConditions, hasSummary } from './conditions.js';
import { evidenceInCounts } from './counts.js';
import { weakenSideMatter, weigh, type Evidence } from './evidence.js';
import { evidenceInFindings } from './findings.js';
import { asksToHalt, evidenceInPhases, haltedPhase, type Circumstances, type Place } from './phases.js';

const SCHEDULE_KIND = /Cron|Schedule/;
/** Kinds that run to an end, for which `Running` is not yet ready. */
const ONE_OFF_KIND = /^(?!.*(Cron|Schedule|Scaled|Session)).*(Job|Run|Task|Workflow|Backup|Restore|Migration|Build)$/;
/** Parts of a status that do, such as `operationState`. */
const ONE_OFF_PART = /\.(current)?(operation|upgrade|update|rollout)(State|Status)?$/i;
/** `observedGeneration`, and the other names that it goes by. */
const GENERATION_FIELD = /^(last)?(observed|reconciled|evaluated|applied|processed|synced)Generation$/i;
const DEEPEST_FIELD = 2;

/** Judges an object by the conventions that most controllers follow. */
export function byGeneralRules(object: unknown): Readiness {
  const status = valueAt(object, 'status') ?? {};
  if (!isObject(status)) return judgeBareStatus(status);
  const conditions = valueAt(status, 'conditions') ?? [];
  if (typeof conditions !== 'object') return waiting('status.conditions is not a list');

  const [stale] = staleness(object, status);
  if (stale) return stale;
  const nested = nestedIn(status, 'status', DEEPEST_FIELD);
  // A controller that sums up has weighed its parts already, and whether it is at rest.
  const isSummedUp = hasSummary(conditionsOf(object));
  const top: Place = ['status', status];
  if (!isSummedUp && asksToHalt(valueAt(object, 'spec'))) {
    // What rests on purpose will not become ready, and is not at fault either.
    const asAsked = haltedPhase(status, [top, ...nested]);
    if (asAsked) return unknown(`${asAsked}, as its spec asks`);
  }

  const kind = textAt(object, 'kind').slice(0, 100);
  const isOneOff = ONE_OFF_KIND.test(kind);
  const evidence = [
    ...evidenceInConditions(object, conditionsOf(object), isOneOff),
    ...evidenceInPhases(status, 'status', { kind, isOneOff, isSummedUp }),
    ...evidenceInCounts(status, 'status', valueAt(object, 'spec')),
    ...(isSummedUp ? [] : evidenceInParts(object, nested, { kind, isOneOff })),
  ];
  const halted = isSummedUp ? undefined : haltedPhase(status, [top]);
  // A thing may stop by itself, but somebody has to pause it, maybe by an annotation or from another object.
  if (halted) evidence.push(/paused|suspended/i.test(halted) ? unknown(halted) : waiting(halted));
  const silence = Object.keys(status).length > 0 ? 'nothing in its status speaks of readiness' : 'it has no status';
  // To be scheduled is all that a schedule is for, and its failures are those of single runs.
  return weigh(evidence.filter(({ state }) => state !== 'hint' || !SCHEDULE_KIND.test(kind))) ?? unknown(silence);
}

/** A few kinds have a word for their whole status. */
function judgeBareStatus(status: unknown): Readiness {
  return weigh(evidenceInPhases({ status }, '', { kind: '' })) ?? unknown('its status is not an object');
}

function staleness(object: unknown, status: JsonObject): Readiness[] {
  const generation = integerAt(object, 'metadata.generation') ?? -Infinity;
  return Object.keys(status).flatMap((field) => {
    const observed = GENERATION_FIELD.test(field) ? generationAt(status, field) : undefined;
    return observed !== undefined && observed < generation ? waiting(notObserved(generation, observed)) : [];
  });
}

function evidenceInParts(object: unknown, nested: readonly Place[], circumstances: Circumstances): Evidence[] {
  const { kind } = circumstances;
  const inParts = partsOf(object).flatMap(({ field, path, conditions }) => {
    if (field === 'parents' && conditions.length === 0) return waiting(`${path} has not reported yet`);
    // A part may be replaced, so its failure is not the object's.
    return evidenceInConditions(object, conditions, false).map(({ state, message }) =>
      weakenSideMatter({ state: state === 'failed' ? 'waiting' : state, message: `${path}: ${message}` }, field, kind),
    );
  });
  const inNested = nested.flatMap(([path, fields]) => [
    ...evidenceInPhases(fields, path, ONE_OFF_PART.test(path) ? { kind, isOneOff: true } : circumstances),
    ...evidenceInCounts(fields, path).map((one) => weakenSideMatter(one, path, kind)),
  ]);
  return [...inParts, ...inNested, ...evidenceInFindings(valueAt(object, 'status'), 'status', kind)];
}

/** The objects within `fields` that are in use. A list is often a log, so only its items' `health` is taken. */
function nestedIn(fields: JsonObject, path: string, depth: number): Place[] {
  return Object.entries(fields).flatMap(([field, value]): Place[] => {
    const inner = `${path}.${field}`;
    if (depth === 0 || isPastOrWish(field) || valueAt(value, 'enabled') === false) return [];
    if (Array.isArray(value)) return value.map((item, at) => [`${inner}[${at}]`, { health: textAt(item, 'health') }]);
    return isObject(value) ? [[inner, value], ...nestedIn(value, inner, depth - 1)] : [];
  });
}
