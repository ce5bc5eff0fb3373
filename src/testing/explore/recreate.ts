// The fault in which a user deletes the object that is being reconciled, and at once makes it again.
import { copyJson, equalJson, isObject } from '../../base/formats/index.js';
import type { Kind } from '../api/kinds.js';
import type { Registry } from '../api/registry.js';
import { withMetadata, type Stored } from '../api/storage.js';
import { labelOf, type Journal } from './journal.js';

/** An object that a step made. */
interface UserObject {
  readonly kind: Kind;
  /** As it is now. */
  readonly live: Stored;
  /** As it would be if only the steps had written to it. */
  readonly manifest: Stored;
}

/** Deletes the object behind a write to `name`, and makes it again as soon as its finalizers have let it go. */
export function recreate(registry: Registry, journal: Journal, name: string | undefined): void {
  const object = reconciledObject(journal, name);
  journal.recreated = object ? 'deleting' : 'nothing';
  if (!object) return;
  const { kind, live } = object;
  const makeAgainIfGone = (): void => {
    if (journal.recreated === 'done' || registry.storage.get(kind, live.metadata)) return;
    journal.recreated = 'done';
    journal.aside(() => makeAgain(registry, object));
  };
  journal.aside(() => registry.delete(kind, live.metadata, { propagationPolicy: 'Background' }));
  makeAgainIfGone();
  registry.storage.subscribe(() => queueMicrotask(makeAgainIfGone));
}

/**
 * The object that the program is most likely working on when it writes to `name`: one whose name is part of that, or else
 * the last that a step wrote. Custom resources come first, since the others tend to be their inputs.
 */
function reconciledObject(journal: Journal, name = ''): UserObject | undefined {
  const all = [...userObjects(journal).values()];
  const isOwner = ({ live }: UserObject): boolean =>
    all.some((other) => other.live.metadata.ownerReferences?.some(({ uid }) => uid === live.metadata.uid));
  const candidates = all.filter(
    (object) =>
      journal.watched.has(object.kind.plural) &&
      !object.live.metadata.deletionTimestamp &&
      // To delete these would take other objects of the steps along.
      !['Namespace', 'CustomResourceDefinition'].includes(object.kind.kind) &&
      !isOwner(object),
  );
  const custom = candidates.filter(({ kind }) => kind.isCustom);
  const likely = custom.length > 0 ? custom : candidates;
  return likely.findLast(({ live }) => name.includes(live.metadata.name)) ?? likely.at(-1);
}

/** It gets its old generation, as if it had been edited as often, since a sound program may name things after that. */
function makeAgain(registry: Registry, { kind, live, manifest }: UserObject): void {
  const fresh = withMetadata(manifest, { resourceVersion: undefined, managedFields: undefined });
  const created = registry.create(kind, fresh, { manager: 'kube-informers', dryRun: true });
  const { generation } = live.metadata;
  registry.storage.put(kind, copyJson({ ...withMetadata(created, { generation }), status: manifest.status }));
}

/** The objects that the steps made and that still exist, in the order of the steps' last writes to them. */
function userObjects(journal: Journal): Map<string, UserObject> {
  const objects = new Map<string, UserObject>();
  for (const { isByProgram, changes } of journal.writes) {
    const { resource: kind, before, after } = changes[0] ?? {};
    if (isByProgram || !kind || !after) continue;
    const label = labelOf(kind, after);
    const [live, known] = [journal.objects.get(label), objects.get(label)];
    if (!live || live.metadata.uid !== after.metadata.uid || (before && !known)) continue;
    objects.delete(label);
    objects.set(label, { kind, live, manifest: withChange(known?.manifest, before, after) as Stored });
  }
  return objects;
}

/** `target`, with what differs between `before` and `after` taken from `after`. */
function withChange(target: unknown, before: unknown, after: unknown): unknown {
  if (equalJson(before, after)) return target;
  if (!isObject(before) || !isObject(after)) return after;
  const own = isObject(target) ? target : {};
  const keys = Object.keys({ ...own, ...after });
  return Object.fromEntries(keys.map((key) => [key, withChange(own[key], before[key], after[key])]));
}
