import { checkArgument, checkOptions, is, oneOf, type Rule } from '../../base/arguments/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import { formatTimestamp, systemClock, type Clock } from '../../base/time/index.js';

/** One aspect of an object's state, in the form that `kubectl wait` and most tools read. */
export interface Condition {
  /** The aspect, such as `Ready`. */
  readonly type: string;
  readonly status: 'True' | 'False' | 'Unknown';
  /** The cause in one word, such as `RolloutComplete`. */
  readonly reason: string;
  /** The cause for people. */
  readonly message: string;
  /** When `status` last changed. */
  readonly lastTransitionTime: string;
  /** The `metadata.generation` that it describes. */
  readonly observedGeneration?: number;
}

/** A condition to set. */
export interface ConditionInput extends Pick<Condition, 'type' | 'status' | 'reason'> {
  /** Default: empty. One over 32,768 characters, the usual schema's limit, is cut. */
  readonly message?: string | undefined;
}

const isWord: Rule = {
  expected: 'a word such as "Ready"',
  test: (value) => typeof value === 'string' && /^\S+$/.test(value),
};
const RULES = { type: isWord, status: oneOf('True', 'False', 'Unknown'), reason: isWord };
const LONGEST_MESSAGE = 32_768;

/** The condition of that type in `status.conditions`, if there is one. */
export function findCondition(object: KubeObject, type: string): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type === type);
}

/**
 * The object's `status.conditions` with `conditions` set, for the caller to write. Each gets the object's generation, and
 * keeps its `lastTransitionTime` unless its status changes. So setting the same again is no change, and causes no event.
 */
export function mergeConditions(
  object: KubeObject,
  conditions: readonly ConditionInput[],
  options: { readonly clock?: Clock | undefined } = {},
): Condition[] {
  checkArgument('conditions', conditions, is.array);
  checkOptions(options, { clock: is.object });
  const merged = new Map(conditionsOf(object).map((condition) => [condition.type, condition]));
  const { generation } = object.metadata;
  const now = formatTimestamp((options.clock ?? systemClock).date());
  for (const input of conditions) {
    checkOptions(input, { ...RULES, message: is.string });
    for (const field of ['type', 'status', 'reason'] as const) checkArgument(field, input[field], RULES[field]);
    const { type, status, reason, message = '' } = input;
    const before: Partial<Condition> | undefined = findCondition(object, type);
    merged.set(type, {
      type,
      status,
      reason,
      message: message.slice(0, LONGEST_MESSAGE),
      lastTransitionTime: (before?.status === status ? before.lastTransitionTime : undefined) ?? now,
      ...(generation !== undefined && { observedGeneration: generation }),
    });
  }
  return [...merged.values()];
}

function conditionsOf(object: KubeObject): readonly Condition[] {
  checkArgument('object.metadata', (object as Partial<KubeObject> | undefined)?.metadata, is.object);
  return (object as { status?: { conditions?: readonly Condition[] } }).status?.conditions ?? [];
}
