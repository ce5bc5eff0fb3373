// What the fields of a status say in words: `phase: Pending`, `health: green`, `ready: false`, `errorMessage: …`.
import { isObject, oneLine, type JsonObject } from '../../../base/formats/index.js';
import { isPastOrWish } from '../conditions.js';
import { textAt } from '../../resources/index.js';
import { ready, waiting } from '../verdict.js';
import { doubt, hint, weakenSideMatter, type Evidence, type Says } from './evidence.js';
import { isFirstStep, isNegative, toneOfPhase, toneOfText, toneOfType, wordsOf } from './words.js';

const PHASE_FIELD = /(phase|state|status|health|compliant|compliance)$|^(result|stage|ready|healthy)$/i;
/** These are about the whole. One such as `backupState` may be about a side matter. */
const MAIN_PHASE_FIELD = /^(phase|state|status|health)$/i;
const FLAG_FIELD = /^(is)?(ready|readyToUse|healthy|available|succeeded|success|pass|passed|valid|provisioned)$/i;
const ERROR_FIELD = /^(err|error|failure)(s|msg|message|reason|description)?$/i;
/** `stageStatus` and its like tell how the stage went that the field `stage` names. */
const STAGE_OUTCOME_FIELD = /^(\w*(?:[Ss]tage|[Ss]tep))(?:Status|State|Result|Phase)$/;
/** A part may stay like this for good, if it is never needed or nobody can check it. */
const NO_NEWS = /^(unknown|not[ _-]?(started|configured|scheduled))$/i;
/** A phase in words that we do not know still says that something is not so. */
const DENIAL = /\bnot (?!required|needed|applicable)/;
/** Steps that are the last one, when they are a phase. */
const FINAL_STEP = /^(created|initiali[sz]ed|configured|synced|synchronized|updated)$/i;

/** What is known of an object, and changes what its phases mean. */
export interface Circumstances {
  readonly kind: string;
  /** It runs to an end, so `Running` is not yet ready. */
  readonly isOneOff?: boolean;
  /** It has a condition such as `Ready`. Only a main phase can speak against that, and only in words that we know. */
  readonly isSummedUp?: boolean;
}

/** The evidence in the fields of the status, or of one object within it. */
export function evidenceInPhases(fields: JsonObject, path: string, circumstances: Circumstances): Evidence[] {
  return Object.entries(fields).flatMap(([field, value]) => {
    const name = path ? `${path}.${field}` : field;
    const evidence = isPastOrWish(field) ? undefined : judgeField(field, value, name, circumstances);
    if (!evidence) return [];
    const stage = textAt(fields, STAGE_OUTCOME_FIELD.exec(field)?.[1] ?? '');
    // One stage's success is that of the whole only if the stage is called something like `complete`.
    const isPartWay = evidence.state === 'ready' && stage !== '' && toneOfText(stage) !== 'good';
    if (isPartWay) return hint(oneLine(`${evidence.message}, but only for the stage ${stage}`));
    return weakenSideMatter(evidence, name, circumstances.kind);
  });
}

function judgeField(field: string, value: unknown, name: string, circumstances: Circumstances): Evidence | undefined {
  const is = (text: string): string => oneLine(`${name} is ${text}`);
  if (ERROR_FIELD.test(field) || (!circumstances.isSummedUp && /Errors?$/.test(field))) {
    const first: unknown = Array.isArray(value) ? value[0] : value;
    const text = typeof first === 'string' ? first : textAt(first, 'message');
    return text && !/^(none|null|nil)$/i.test(text) ? waiting(is(`"${text}"`)) : undefined;
  }
  // Prose is easily misread, and may be left over from an earlier attempt.
  if (/^(message|reason)$/.test(field) && typeof value === 'string')
    return toneOfText(value) === 'bad' ? hint(is(`"${value}"`)) : undefined;
  const flag = typeof value === 'string' || typeof value === 'boolean' ? String(value).toLowerCase() : '';
  if (FLAG_FIELD.test(field) && /^(true|false)$/.test(flag)) return (flag === 'true' ? ready : waiting)(is(flag));

  const phaseField = circumstances.isSummedUp ? MAIN_PHASE_FIELD : PHASE_FIELD;
  if (typeof value !== 'string' || !phaseField.test(field)) return undefined;
  const isMain = MAIN_PHASE_FIELD.test(name.replace(/^status\./, ''));
  return (!isMain && NO_NEWS.test(value) ? doubt : judgePhase(value, circumstances))?.(is(value));
}

function judgePhase(phase: string, { isOneOff, isSummedUp }: Circumstances): Says | undefined {
  const tone = isSummedUp ? toneOfText(phase) : toneOfPhase(phase);
  if (isNegative(tone) || /^warn(ing)?$/.test(wordsOf(phase).at(-1) ?? '')) return waiting;
  if (isOneOff && (tone === 'step' || /^(running|active|accepted)$/i.test(phase))) return waiting;
  if (FINAL_STEP.test(phase)) return ready;
  if (isFirstStep(phase) || (!tone && DENIAL.test(wordsOf(phase).join(' ')))) return hint;
  return tone === 'good' ? ready : undefined;
}

/** An object within the status, or the status itself, and its path. */
export type Place = readonly [path: string, fields: JsonObject];

/** Says so if the object is in a phase such as `Paused`. If its status has no main phase, any in `places` may tell. */
export function haltedPhase(status: JsonObject, places: readonly Place[]): string | undefined {
  const main = phasesIn(['status', status], MAIN_PHASE_FIELD);
  // A part that is disabled is a feature that is not in use.
  const others = places
    .flatMap((place) => phasesIn(place, PHASE_FIELD))
    .filter(({ phase }) => !/disabled/i.test(phase));
  const halted = (main.length > 0 ? main : others).find(({ phase }) => toneOfText(phase) === 'halted');
  return halted && oneLine(`${halted.path} is ${halted.phase}`);
}

function phasesIn([path, fields]: Place, name: RegExp): { path: string; phase: string }[] {
  return Object.keys(fields)
    .filter((field) => name.test(field) && !isPastOrWish(field) && textAt(fields, field))
    .map((field) => ({ path: `${path}.${field}`, phase: textAt(fields, field) }));
}

/** Whether the spec has something like `suspend: true`, `running: false` or `lifecycle.desiredPhase: Paused`. */
export function asksToHalt(spec: unknown, depth = 2): boolean {
  if (!isObject(spec) || depth === 0) return false;
  return Object.entries(spec).some(([field, value]) => {
    if (typeof value === 'string') return toneOfText(value) === 'halted';
    if (value === false) return field === 'running';
    return value === true ? toneOfType(field) === 'halted' : asksToHalt(value, depth - 1);
  });
}
