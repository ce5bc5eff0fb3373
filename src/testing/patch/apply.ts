// Server-side apply: the intent is merged into the live object, and then what the manager has given up is removed.
import type { JsonObject } from '../../base/formats/index.js';
import type { Kind } from '../api/kinds.js';
import type { Stored } from '../api/storage.js';
import { toFields, withChildren, type Field } from './fields.js';
import { appliedPaths, entriesOf, isOf, ownablePart, pathsOf, type Writer } from './managers.js';

/** Merges an apply into the live object. What the manager applied before and now leaves out goes, unless shared. */
export function mergeIntent(kind: Kind, live: Stored, intent: Stored, writer: Writer): JsonObject {
  const entries = entriesOf(kind, live, writer);
  const appliedBefore = pathsOf(entries.find((entry) => isOf(entry, writer)));
  const others = entries.filter((entry) => !isOf(entry, writer));
  const owned = [...appliedPaths(kind, intent, writer.subresource), ...others.flatMap(pathsOf), '["f:metadata"]'];

  const { uid, resourceVersion } = intent.metadata;
  const part = ownablePart(kind, intent, writer.subresource);
  const withPreconditions = { ...part, metadata: { ...(part.metadata as JsonObject), uid, resourceVersion } };
  const merged = merge(toFields(kind, live), toFields(kind, withPreconditions));
  // What nobody could own, such as an empty keyed list, goes only along with something else.
  const removable = appliedPaths(kind, merged.value as Stored, writer.subresource);

  const dropGivenUp = (field: Field, path: string[]): Field | undefined => {
    const text = JSON.stringify(path);
    const isIn = (paths: string[]): boolean =>
      paths.some((other) => other === text || (field.isDeclared && other.startsWith(`${text.slice(0, -1)},`)));
    if (isIn(appliedBefore) && !isIn(owned) && isIn(removable)) return undefined;
    if (!field.children?.size) return field;
    const kept = [...field.children].flatMap(([step, child]) => {
      const rest = dropGivenUp(child, [...path, step]);
      return rest ? [[step, rest] as const] : [];
    });
    if (kept.length > 0) return withChildren(field, kept);
    // A real server leaves `null` where it has removed the last child. A built-in kind reads that as absent.
    return kind.schemas ? { ...field, value: null } : undefined;
  };

  return dropGivenUp(merged, [])?.value as JsonObject;
}

function merge(live: Field | undefined, applied: Field): Field {
  if (applied.value === null && live?.children?.size) return live;
  const [liveChildren, appliedChildren] = [live?.children, applied.children];
  if (!liveChildren || !appliedChildren) return applied;
  const children = mergeOrder([...liveChildren.keys()], [...appliedChildren.keys()]).map((step) => {
    const [old, wanted] = [liveChildren.get(step), appliedChildren.get(step)];
    return [step, (wanted ? merge(old, wanted) : old) as Field] as const;
  });
  return withChildren(applied, children);
}

/** The applied items come in their own order, and the others stay where they were among them. */
function mergeOrder(live: readonly string[], applied: readonly string[]): string[] {
  const pending = [...applied];
  const merged = live.flatMap((step) => {
    if (!applied.includes(step)) return [step];
    const isNext = step === pending.find((other) => live.includes(other));
    return isNext ? pending.splice(0, pending.indexOf(step) + 1) : [];
  });
  return [...merged, ...pending];
}
