import { readManifests, sourceOf, type ManifestObject, type ReadManifestsOptions } from '../manifests/index.js';
import type { Session } from './session.js';

/** One object from a file, and where it stands, for messages. */
export interface ManifestEntry {
  readonly object: ManifestObject;
  readonly source: string;
}

/** The objects in the files that a subcommand was given. */
export async function readEntries(
  paths: readonly string[],
  { stdin, signal }: Session,
  { recursive, kustomization }: Pick<ReadManifestsOptions, 'recursive' | 'kustomization'>,
): Promise<ManifestEntry[]> {
  const objects = await readManifests(paths, { recursive, kustomization, exact: false, stdin, signal });
  return objects.map((object) => ({ object, source: sourceOf(object) ?? object.kind }));
}
