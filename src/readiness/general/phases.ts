// What the fields of a status say in words: `phase: Pending`, `health: green`, `ready: false`, `errorMessage: …`.
import { isObject, type JsonObject } from '../../formats/index.js';
import { isPastOrWish } from '../conditions.js';
import { textAt } from '../fields.js';
import { oneLine } from '../phrases.js';
import { ready, waiting, type Readiness } from '../verdict.js';
import { isNegative, toneOfPhase, toneOfText, toneOfType, wordsOf } from './words.js';

const PHASE_FIELD = /(phase|state|status|health|compliant|compliance)$|^(result|stage|ready|healthy)$/i;
const FLAG_FIELD = /^(is)?(ready|readyToUse|healthy|available|succeeded|success|pass|passed|valid|provisioned)$/i;
const ERROR_FIELD = /^(err|error|failure)(s|msg|message|reason|description)?$/i;
/** Steps that are the last one, when they are a phase. */
const FINAL_STEP = /^(created|initiali[sz]ed|configured|synced|synchronized|updated)$/i;

/** The evidence in the fields of the status, or of one object within it. */
export function evidenceInPhases(fields: JsonObject, path: string, isOneOff: boolean): Readiness[] {
  return Object.entries(fields).flatMap(([field, value]) => {
    if (isPastOrWish(field)) return [];
    const says = (text: string): string => oneLine(`${path && `${path}.`}${field} is ${text}`);
    if (ERROR_FIELD.test(field)) {
      const first: unknown = Array.isArray(value) ? value[0] : value;
      const text = typeof first === 'string' ? first : textAt(first, 'message');
      return text && !/^(none|null|nil)$/i.test(text) ? waiting(says(`"${text}"`)) : [];
    }
    if (FLAG_FIELD.test(field) && (typeof value === 'boolean' || /^(true|false)$/i.test(textAt(fields, field)))) {
      const flag = value === true || textAt(fields, field).toLowerCase() === 'true';
      return (flag ? ready : waiting)(says(String(flag)));
    }
    if (typeof value !== 'string' || !PHASE_FIELD.test(field)) return [];
    return judgePhase(value, isOneOff)?.(says(value)) ?? [];
  });
}

function judgePhase(phase: string, isOneOff: boolean): typeof ready | undefined {
  const tone = toneOfPhase(phase);
  if (isNegative(tone) || /^warn(ing)?$/.test(wordsOf(phase).at(-1) ?? '')) return waiting;
  if (isOneOff && (tone === 'step' || /^(running|active|accepted)$/i.test(phase))) return waiting;
  return tone === 'good' || FINAL_STEP.test(phase) ? ready : undefined;
}

/** Says so if one of the fields is a phase such as `Paused`. */
export function haltedPhase(fields: JsonObject, path: string): string | undefined {
  const isHalted = (field: string): boolean =>
    PHASE_FIELD.test(field) && !isPastOrWish(field) && toneOfPhase(textAt(fields, field)) === 'halted';
  const field = Object.keys(fields).find(isHalted);
  return field && oneLine(`${path}.${field} is ${textAt(fields, field)}`);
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
