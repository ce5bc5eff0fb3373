// The grammar of `--for`, which is kubectl's with `ready` and `rollout` added.
import { InvalidArgumentError } from 'commander';
import type { WaitGoal, WantedField } from '../../wait/index.js';

const WORDS = ['ready', 'rollout', 'create', 'delete'] as const;

/** What `--for` takes, for the help and for messages. */
export const GOALS = `${WORDS.join(', ')}, condition=NAME[=VALUE] or jsonpath=PATH[=VALUE]`;

/** Parses one `--for`, and adds it to the earlier ones. */
export function addGoal(text: string, earlier: readonly WaitGoal[] = []): WaitGoal[] {
  return [...earlier, parseGoal(text)];
}

function parseGoal(text: string): WaitGoal {
  const [, type, status] = /^condition=([^=]+)(?:=(.+))?$/i.exec(text) ?? [];
  if (type) return { type, status };
  const [, field] = /^jsonpath=(.+)$/is.exec(text) ?? [];
  if (field) return parseField(field);
  const word = WORDS.find((one) => one === text.toLowerCase());
  if (!word) throw new InvalidArgumentError(`Choose ${GOALS}.`);
  return word;
}

function parseField(text: string): WantedField {
  const split = endOfPath(text);
  if (split === undefined) return { jsonPath: text };
  const written = text.slice(split + 1);
  if (written.startsWith('=')) throw new InvalidArgumentError('Write one = between the path and the value.');
  const value = written.replace(/^['"]+|['"]+$/g, '');
  // An unset shell variable must not come to mean "any value".
  if (value === '') throw new InvalidArgumentError('The value after = is empty. Leave out the = to take any value.');
  return { jsonPath: text.slice(0, split), value };
}

/** The offset of the first `=` that is not part of a filter such as `[?(@.type=="Ready")]`. */
function endOfPath(text: string): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/\\.|"[^"]*"|'[^']*'|[[\]=]/g)) {
    if (token === '[') depth++;
    else if (token === ']') depth--;
    else if (token === '=' && depth === 0) return index;
  }
  return undefined;
}
