// `helm template` prints a chart's hooks among its objects, also those that are meant for a deletion or a test.
import type { ManifestObject } from '../declared/index.js';
import { annotationOf } from '../objects/resources/index.js';

function wordsIn(object: ManifestObject, annotation: string): string[] {
  return (
    annotationOf(object, annotation)
      .toLowerCase()
      .match(/[^\s,]+/g) ?? []
  );
}

/** Why `helm install` would not create the object, if it would not. */
export function whyNotInstalled(object: ManifestObject): string | undefined {
  const events = wordsIn(object, 'helm.sh/hook');
  const isInstalled = events.length === 0 || events.some((event) => event.endsWith('-install'));
  return isInstalled ? undefined : `Helm creates it only for ${events.join(', ')}`;
}

/** Why the object would not be there after `helm install`, if it would not. */
export function whyNotKept(object: ManifestObject): string | undefined {
  const isHook = wordsIn(object, 'helm.sh/hook').length > 0;
  const isDeleted = isHook && wordsIn(object, 'helm.sh/hook-delete-policy').includes('hook-succeeded');
  return whyNotInstalled(object) ?? (isDeleted ? 'Helm deletes this hook once it has succeeded' : undefined);
}
