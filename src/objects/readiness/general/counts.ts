// What counts say: `readyReplicas` against `replicas`, `succeeded` against `desired`, and their like.
import { oneLine, type JsonObject } from '../../../base/formats/index.js';
import { integerAt, textAt } from '../../resources/index.js';
import { ready, waiting } from '../verdict.js';
import { hint, type Evidence } from './evidence.js';
import { wordsOf } from './words.js';

/** As kubectl shows it: `2/3`. */
const RATIO = /^(\d+)\/([1-9]\d*)$/;
const WORKING = ['ready', 'available', 'healthy', 'succeeded'];
/** Words that may stand beside those, and do not name what is counted. */
const FILLERS = ['updated', 'failed', 'current', 'number', 'num', 'count'];
/** Things that run. Of others, such as addresses or bytes, `available` tells how many are still free. */
const RUNNING_THINGS = /^(replica|pod|node|instance|member)s?$/;

/** The evidence in the counts of the status, or of one object within it. Only the status itself is held to `spec`. */
export function evidenceInCounts(fields: JsonObject, path: string, spec?: unknown): Evidence[] {
  const evidence = Object.keys(fields).flatMap((field): Evidence | [] => {
    const [ratio, have, want] = /(ready|replicas|progress)$/i.test(field)
      ? (RATIO.exec(textAt(fields, field)) ?? [])
      : [];
    if (ratio) return (Number(have) < Number(want) ? waiting : ready)(oneLine(`${path}.${field} is ${ratio}`));
    const count = integerAt(fields, field);
    if (count === undefined) return [];
    const says = oneLine(`${path}.${field} is ${count}`);
    if (/^(number|num)?(unavailable|unready|notready|unhealthy|degraded)/i.test(field))
      return count > 0 ? waiting(says) : [];

    const words = wordsOf(field);
    const isWorking = words.some((word) => WORKING.includes(word));
    const wanted = isWorking || words.includes('updated') ? wantedCount(words, fields, spec) : undefined;
    if (wanted === undefined) return [];
    if (count < wanted) return waiting(`${says} of ${wanted}`);
    // Before a controller has counted, it has 0 of 0.
    return isWorking && (count > 0 || integerAt(spec, nounOf(words)) === 0) ? ready(`${says} of ${wanted}`) : [];
  });
  return evidence.length > 0 ? evidence : evidenceThatNoneWorks(fields, path, spec);
}

/** Go leaves out a count of 0. So where no count says how many work, one of failures or of wishes may mean that none does. */
function evidenceThatNoneWorks(fields: JsonObject, path: string, spec: unknown): Evidence[] {
  const isCounted = findCount(fields, /^(current|actual|active|running|replicas$)/) !== undefined;
  return Object.keys(fields).flatMap((field) => {
    const [count = 0, words] = [integerAt(fields, field), wordsOf(field)];
    if (count <= 0) return [];
    const says = oneLine(`${path}.${field} is ${count}`);
    if (words.includes('failed')) return (askedCount(nounOf(words), fields, spec) ? waiting : hint)(says);
    const isWish = /^(desired|expected)$/.test(words[0] ?? '') && RUNNING_THINGS.test(words[1] ?? 'replicas');
    return isWish && !isCounted ? hint(`${says}, and none is counted as ready`) : [];
  });
}

/** What a field counts, such as `replicas`. It is empty for a bare `ready`. */
function nounOf(words: readonly string[]): string {
  return words.filter((word) => !WORKING.includes(word) && !FILLERS.includes(word)).join('');
}

/** What the count in a field of these words has to reach. */
function wantedCount(words: readonly string[], fields: JsonObject, spec: unknown): number | undefined {
  const noun = nounOf(words);
  // A total of runs includes past ones, and replicas are not meant to end.
  if (words.includes('succeeded')) return askedCount(noun, fields) ?? integerAt(spec, 'completions');
  const mayMeanFree = words.includes('available') && !RUNNING_THINGS.test(noun);
  return askedCount(noun, fields, spec) ?? (mayMeanFree ? undefined : totalCount(noun, fields));
}

/** How many were asked for. Where an autoscaler has the last word, the status tells that rather than the spec. */
function askedCount(noun: string, fields: JsonObject, spec?: unknown): number | undefined {
  const stated = findCount(fields, new RegExp(`^(desired|expected)(number)?${noun}${noun && '(count)?$'}`, 'i'));
  return stated ?? integerAt(spec, noun || 'replicas');
}

/** How many there are in all. */
function totalCount(noun: string, fields: JsonObject): number | undefined {
  const name = noun ? `(total|matched)?${noun}(count|total)?` : 'size|total|replicas';
  return findCount(fields, new RegExp(`^(${name})$`, 'i'));
}

function findCount(fields: JsonObject, name: RegExp): number | undefined {
  return Object.keys(fields)
    .map((field) => (name.test(field) ? integerAt(fields, field) : undefined))
    .find((count) => count !== undefined);
}
