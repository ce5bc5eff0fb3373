// From an object as somebody wrote it to the object that is sent.
import { checkArgument } from '../base/arguments/index.js';
import { KubeError } from '../base/errors/index.js';
import { isName, isNamespace, type AnyObject, type ObjectMeta, type Resource } from '../objects/resources/index.js';
import { blame, type ManifestReference } from './apply-error.js';
import { digestOf } from './drift.js';
import { idOf, OWNER_LABEL, SET_LABEL, STAMP, stampFor, type ObjectSet } from './membership.js';
import { withoutTraps } from './traps.js';

/** An object as a file states it. It may have `generateName` in place of a name. */
export interface ManifestObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Partial<ObjectMeta>;
  readonly [field: string]: unknown;
}

/** One object that should exist. */
export interface Declaration {
  readonly id: string;
  readonly resource: Resource;
  /** As it is sent: in its namespace, or in none if its kind has none, and with its set's mark and stamp. */
  readonly object: AnyObject;
  readonly reference: ManifestReference;
  /** Whether an autoscaler that is declared with it sets its replicas. */
  readonly isAutoscaled?: boolean;
}

/** Where an object goes, and where it comes from. */
interface Placement {
  readonly resource: Resource;
  /** For an object that states none. */
  readonly namespace: string | undefined;
  readonly set?: ObjectSet | undefined;
  /** The file and line. */
  readonly source?: string | undefined;
}

/** What an object that was saved from a cluster says about its past. */
const STALE_ANNOTATIONS = [
  STAMP,
  'kubectl.kubernetes.io/last-applied-configuration',
  'deployment.kubernetes.io/revision',
];

/** Checks an object and gets it ready to be sent. Throws an `ApplyError` for one that cannot be right. */
export function declare(manifest: ManifestObject, { resource, namespace, set, source }: Placement): Declaration {
  try {
    const { name, generateName } = manifest.metadata;
    if (name === undefined && generateName !== undefined) {
      const cure = 'Give it a name, or create it with cluster.api(resource).create()';
      throw new KubeError('INVALID_ARGUMENT', `It has only a generateName. ${cure}`);
    }
    checkArgument('metadata.name', name, isName);
    const place = resource.namespaced ? (manifest.metadata.namespace ?? namespace) : undefined;
    if (resource.namespaced) checkArgument('metadata.namespace', place, isNamespace);

    const placed = withoutTraps({ ...manifest, metadata: { ...manifest.metadata, namespace: place } } as AnyObject);
    const object = set ? asMember(placed, set) : placed;
    return { id: idOf(object), resource, object, reference: referenceTo(object, source) };
  } catch (error) {
    throw blame(error, referenceTo(manifest, source));
  }
}

/** Names an object without its content. */
export function referenceTo({ apiVersion, kind, metadata }: ManifestObject, source?: string): ManifestReference {
  return {
    apiVersion,
    kind,
    namespace: metadata.namespace,
    name: metadata.name ?? metadata.generateName ?? '',
    source,
  };
}

function asMember(object: AnyObject, set: ObjectSet): AnyObject {
  const { uid, resourceVersion, generation, creationTimestamp, managedFields, selfLink, ...stated } = object.metadata;
  // A child is often given its owner's labels, and would then pass for a member of its owner's set.
  const labels = without(stated.labels, [SET_LABEL, OWNER_LABEL]);
  const metadata = set.mark({ ...stated, labels, annotations: without(stated.annotations, STALE_ANNOTATIONS) });
  const stamp = stampFor(object, set, digestOf({ ...object, metadata }));
  return { ...object, metadata: { ...metadata, annotations: { ...metadata.annotations, [STAMP]: stamp } } };
}

/** Undefined if nothing is left, since an empty map would be declared too. */
function without(map: ObjectMeta['labels'], keys: readonly string[]): ObjectMeta['labels'] {
  const entries = Object.entries(map ?? {}).filter(([key]) => !keys.includes(key));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
