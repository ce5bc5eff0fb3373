// A merge patch replaces a whole array. One of `status.conditions` that is worked out from a cached object would undo
// what other controllers have set since, so it is rebased on the newest state.
import { equalJson } from '../../base/formats/index.js';

type Condition = Readonly<{ type?: string }> | null;

/** The `status.conditions` of an object or a patch, if it has any. */
export function conditionsIn(object: object): readonly Condition[] | undefined {
  const { conditions } = (object as { status?: { conditions?: unknown } | null }).status ?? {};
  return Array.isArray(conditions) ? conditions : undefined;
}

/** `patch`, in which each condition that it leaves as it was in `base` is as it is in `latest`. */
export function rebaseConditions(patch: object, base: object, latest: object): object {
  const [before, ours, theirs] = [conditionsIn(base) ?? [], conditionsIn(patch), conditionsIn(latest) ?? []];
  if (!ours || equalJson(before, theirs)) return patch;
  const types = new Set([...ours, ...theirs].map((condition) => condition?.type));
  const conditions = [...types].flatMap((type) => {
    const of = (list: readonly Condition[]): Condition[] => list.filter((condition) => condition?.type === type);
    return equalJson(of(ours), of(before)) ? of(theirs) : of(ours);
  });
  return { ...patch, status: { ...(patch as { status: object }).status, conditions } };
}
