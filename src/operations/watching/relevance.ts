import { generationChanged } from '../../controller/index.js';
import { equalJson } from '../../base/formats/index.js';
import { groupOf, type KubeObject } from '../../objects/resources/index.js';
import { isHoldFinalizer, type ObjectRef, type TriggerEvent, type WatchOperationSpec } from '../objects/index.js';

/** Whether an event runs the pipeline. */
export const wants = ({ watch }: WatchOperationSpec, event: TriggerEvent): boolean =>
  watch.events?.includes(event) ?? true;

/** Whether an object counts as deleted while it still exists, as it does where deletions are held. */
export const countsAsDeleted = ({ holdDeletion }: WatchOperationSpec, { metadata }: KubeObject): boolean =>
  holdDeletion === true && metadata.deletionTimestamp !== undefined;

/** The event that an update stands for, if any. */
export function eventOfUpdate(
  spec: WatchOperationSpec,
  object: KubeObject,
  previous: KubeObject,
): TriggerEvent | undefined {
  if (countsAsDeleted(spec, object)) return countsAsDeleted(spec, previous) ? undefined : 'Deleted';
  if (spec.watch.onlyGenerationChanges && !generationChanged(object, previous)) return undefined;
  return equalJson(withoutEngineFields(object), withoutEngineFields(previous)) ? undefined : 'Modified';
}

/**
 * An object without the engine's own traces. Each Operation is a new field manager, so even an apply that changes nothing
 * makes a new version. The informer has dropped `managedFields` already.
 */
function withoutEngineFields({
  metadata: { resourceVersion, finalizers = [], ...metadata },
  ...rest
}: KubeObject): object {
  return { ...rest, metadata, finalizers: finalizers.filter((finalizer) => !isHoldFinalizer(finalizer)) };
}

/** Whether an object is the WatchOperation `owner`, one of its Operations, or an Event about either. Every run makes more. */
export function isOwnObject(owner: KubeObject, object: KubeObject): boolean {
  const { involvedObject, regarding } = object as {
    involvedObject?: Partial<ObjectRef>;
    regarding?: Partial<ObjectRef>;
  };
  const subject = object.kind === 'Event' ? (involvedObject ?? regarding) : undefined;
  const { apiVersion = '', kind, name = '' } = subject ?? { ...object, name: object.metadata.name };
  if (groupOf({ apiVersion }) !== groupOf(owner)) return false;
  if (kind === 'Operation') return name.replace(/-[\da-f]{7}$/, '') === owner.metadata.name;
  return kind === 'WatchOperation' && name === owner.metadata.name;
}
