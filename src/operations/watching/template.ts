import { ownedBy } from '../../controller/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import {
  DELETED_VERSION,
  operationName,
  OWNER_LABEL,
  refTo,
  WATCHED,
  type Operation,
  type PipelineStep,
  type TriggerEvent,
  type WatchOperation,
  type WatchOperationSpec,
} from '../objects/index.js';
import { lastKnownState } from '../pipeline/index.js';

/** The Operation for a change, from a WatchOperation's template. */
export function operationFor(
  owner: WatchOperation,
  { operationTemplate: template }: WatchOperationSpec,
  object: KubeObject,
  { event, isGone, depth }: { readonly event: TriggerEvent; readonly isGone: boolean; readonly depth: number },
): Operation {
  const ref = refTo(object);
  const { uid, resourceVersion } = object.metadata;
  const facts = { ...ref, resourceVersion: isGone ? DELETED_VERSION : (resourceVersion ?? '') };
  const annotations = Object.entries(facts).map(
    ([field, value]) => [`${WATCHED}-${field.toLowerCase()}`, value] as const,
  );
  const inject = ({ requirements, ...step }: PipelineStep): PipelineStep => {
    const others = requirements?.requiredResources?.filter(({ requirementName }) => requirementName !== WATCHED) ?? [];
    return {
      ...step,
      requirements: { ...requirements, requiredResources: [...others, { requirementName: WATCHED, ...ref }] },
    };
  };
  return {
    apiVersion: owner.apiVersion,
    kind: 'Operation',
    metadata: ownedBy(owner, {
      name: operationName(owner, object, event === 'Deleted'),
      labels: { ...template.metadata?.labels, [OWNER_LABEL]: owner.metadata.name },
      annotations: { ...template.metadata?.annotations, ...Object.fromEntries(annotations) },
    }),
    spec: {
      ...template.spec,
      pipeline: template.spec.pipeline.map(inject),
      trigger: {
        event,
        ...ref,
        uid,
        resourceVersion,
        ...(depth > 0 && { depth }),
        ...((isGone || event === 'Deleted') && { lastKnownState: lastKnownState(object) }),
      },
    },
  };
}
