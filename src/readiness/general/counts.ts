// What counts say: `readyReplicas` against `replicas`, `availableNodes` against `expectedNodes`, and their like.
import type { JsonObject } from '../../formats/index.js';
import { integerAt, textAt } from '../fields.js';
import { oneLine } from '../phrases.js';
import { ready, waiting, type Readiness } from '../verdict.js';
import { wordsOf } from './words.js';

/** As kubectl shows it: `2/3`. */
const RATIO = /^(\d+)\/([1-9]\d*)$/;
const WORKING = ['ready', 'available', 'healthy'];
/** Words that may stand beside those, and do not name what is counted. */
const FILLERS = ['updated', 'current', 'number', 'num', 'count'];
/** Things that run. Of others, such as addresses or bytes, `available` tells how many are still free. */
const RUNNING_THINGS = /^(replica|pod|node|instance|member)s?$/;

/** The evidence in the counts of the status, or of one object within it. Only the status itself is held to `spec`. */
export function evidenceInCounts(fields: JsonObject, path: string, spec?: unknown): Readiness[] {
  return Object.keys(fields).flatMap((field) => {
    const [ratio, have, want] = /(ready|replicas)$/i.test(field) ? (RATIO.exec(textAt(fields, field)) ?? []) : [];
    if (ratio) return (Number(have) < Number(want) ? waiting : ready)(oneLine(`${path}.${field} is ${ratio}`));
    const count = integerAt(fields, field);
    if (count === undefined) return [];
    const words = wordsOf(field);
    const says = oneLine(`${path}.${field} is ${count}`);
    if (/^(number|num)?(unavailable|unready|notready|unhealthy)/i.test(field)) return count > 0 ? waiting(says) : [];

    const isWorking = words.some((word) => WORKING.includes(word));
    if (!isWorking && words[0] !== 'updated') return [];
    const noun = words.filter((word) => !WORKING.includes(word) && !FILLERS.includes(word)).join('');
    const mayMeanFree = words.includes('available') && !RUNNING_THINGS.test(noun);
    const wanted = askedCount(noun, fields, spec) ?? (mayMeanFree ? undefined : totalCount(noun, fields));
    if (wanted === undefined) return [];
    if (count < wanted) return waiting(`${says} of ${wanted}`);
    // Before a controller has counted, it has 0 of 0.
    return isWorking && (count > 0 || integerAt(spec, noun) === 0) ? ready(`${says} of ${wanted}`) : [];
  });
}

/** How many were asked for. Where an autoscaler has the last word, the status tells that rather than the spec. */
function askedCount(noun: string, fields: JsonObject, spec: unknown): number | undefined {
  const stated = findCount(fields, new RegExp(`^(desired|expected)${noun}${noun && '$'}`, 'i'));
  return stated ?? integerAt(spec, noun || 'replicas');
}

/** How many there are in all. */
function totalCount(noun: string, fields: JsonObject): number | undefined {
  return findCount(fields, noun ? new RegExp(`^(total)?${noun}(count)?$`, 'i') : /^(size|total|replicas)$/);
}

function findCount(fields: JsonObject, name: RegExp): number | undefined {
  return Object.keys(fields)
    .map((field) => (name.test(field) ? integerAt(fields, field) : undefined))
    .find((count) => count !== undefined);
}
