import type { JsonObject } from '../../base/formats/index.js';
import { CustomResourceDefinitions, Deployments, Namespaces, Secrets } from '../../objects/resources/index.js';
import { establish } from './crds.js';
import { isKind, type Kind } from './kinds.js';
import { withMetadata, type Stored } from './storage.js';

/** Fills in the few defaults without which code that watches would misread an object. */
export function withDefaults(kind: Kind, object: Stored, before: Stored | undefined, now: string): Stored {
  if (isKind(kind, CustomResourceDefinitions)) return establish(object, now);
  if (isKind(kind, Deployments)) return { ...object, spec: { replicas: 1, ...(object.spec as JsonObject) } };
  if (isKind(kind, Namespaces)) {
    const { name, labels } = object.metadata;
    const labelled = withMetadata(object, { labels: { ...labels, 'kubernetes.io/metadata.name': name } });
    return { ...labelled, spec: before ? before.spec : { finalizers: ['kubernetes'] } };
  }
  if (isKind(kind, Secrets)) {
    const { stringData, ...secret } = object;
    const encoded = Object.entries(stringData ?? {}).map(
      ([key, text]) => [key, Buffer.from(String(text)).toString('base64')] as const,
    );
    const data = stringData ? { data: { ...(object.data as JsonObject), ...Object.fromEntries(encoded) } } : {};
    return { type: 'Opaque', ...secret, ...data };
  }
  return object;
}
