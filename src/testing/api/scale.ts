// The `scale` subresource: the same small view of a workload, or of a custom object whose CRD names the paths.
import { isObject, type JsonObject } from '../../base/formats/index.js';
import { defineResource, valueAt } from '../../objects/resources/index.js';
import { parseLabelSelector } from '../../objects/selectors/index.js';
import { mergePatch } from '../patch/merge-patch.js';
import type { Kind } from './kinds.js';
import { Failure, invalid } from './status.js';
import type { Stored } from './storage.js';

/** The kind that the subresource speaks. */
export const SCALE: Kind = defineResource({
  group: 'autoscaling',
  version: 'v1',
  kind: 'Scale',
  plural: 'scales',
  namespaced: true,
});

/** The Scale of an object. */
export function scaleOf({ scale, isCustom }: Kind, object: Stored): Stored {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const at = (path: string | undefined): unknown => path && valueAt(object, path.slice(1));
  const replicas = at(scale?.specReplicasPath) ?? (isCustom ? 0 : 1);
  const selector = at(scale?.labelSelectorPath);
  return {
    kind: SCALE.kind,
    apiVersion: SCALE.apiVersion,
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
    spec: replicas === 0 ? {} : { replicas },
    status: {
      replicas: at(scale?.statusReplicasPath) ?? 0,
      selector: isObject(selector) ? parseLabelSelector(selector).toString() : selector,
    },
  };
}

/** Throws for a custom object that has no replicas to read. They can still be written. */
export function requireReplicas({ scale, isCustom }: Kind, object: Stored): void {
  if (!isCustom || !scale || valueAt(object, scale.specReplicasPath.slice(1)) !== undefined) return;
  throw new Failure(500, `the spec replicas field "${scale.specReplicasPath}" does not exist`);
}

/** The object with the replicas of a Scale. */
export function withScale(kind: Kind, object: Stored, { metadata, spec }: Stored): Stored {
  const replicas = (spec as JsonObject | undefined)?.replicas ?? 0;
  if (!Number.isInteger(replicas)) throw new Failure(400, 'cannot be handled as a Scale: replicas is not an integer');
  if ((replicas as number) < 0) {
    const subject = { kind: SCALE.kind, name: metadata.name };
    throw invalid(subject, 'spec.replicas', 'Invalid', 'must be greater than or equal to 0');
  }
  const steps = kind.scale?.specReplicasPath.split('.').slice(1) ?? [];
  const patch = steps.reduceRight((inner, step) => ({ [step]: inner }), replicas);
  return mergePatch(object, patch) as Stored;
}
