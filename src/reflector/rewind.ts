import { collectionRequest, versionIn, type Cluster, type Collection } from '../cluster/index.js';
import { isObject, type JsonObject } from '../json/index.js';
import { compareVersions } from '../resources/index.js';
import { fieldSelectorText } from '../selectors/index.js';
import type { Identity } from '../store/index.js';

/** The cache is not live meanwhile, so the check gives up soon. */
const ANSWER_WITHIN_MS = 5_000;

/** Where the server stands, beside a cache. */
export interface Standing {
  readonly hasRewound: boolean;
  /** Its latest version, if it said. */
  readonly version: string | undefined;
}

/**
 * Finds out whether the server has lost history that the cache holds, as after etcd is restored from a snapshot. A watch cannot
 * tell: the server accepts a version that it has not reached, and carries on from there once new writes pass it.
 *
 * One consistent list of one item answers two questions. Is the server behind `position`? And, in case it has caught
 * up since, does it know `witness`, the cache's newest object? If the cache holds any lost write, it holds that one.
 * A check that fails proves nothing, and finds no rewind.
 */
export async function checkServer(
  cluster: Cluster,
  collection: Collection,
  position: string,
  witness: Identity | undefined,
  signal: AbortSignal,
): Promise<Standing> {
  let version: string | undefined;
  const probe = async (query: Record<string, string>): Promise<{ order: number; found: JsonObject | undefined }> => {
    let found: JsonObject | undefined;
    const request = collectionRequest('list', narrowed(collection, witness), { limit: 1, ...query });
    const metadata = await cluster.client.list({ ...request, answerWithinMs: ANSWER_WITHIN_MS }, signal, (item) => {
      if (isObject(item) && isObject(item.metadata)) found = item.metadata;
    });
    version ??= versionIn(metadata);
    return { order: compareVersions(versionIn(metadata), position), found };
  };

  const hasRewound = async (): Promise<boolean> => {
    const now = await probe({});
    if (now.order < 0) return true;
    // A server that ignores the field selector answers with some other object.
    if (!witness || (now.found && now.found.name !== witness.name)) return false;
    const isWitness = (found?: JsonObject): boolean =>
      found?.uid === witness.uid && found?.resourceVersion === witness.resourceVersion;
    if (isWitness(now.found)) return false;
    if (now.order === 0 || compareVersions(versionIn(now.found), position) <= 0) return true;
    // The witness has changed or gone since, as it may. What counts is what it was at our position.
    const then = await probe({ resourceVersion: position, resourceVersionMatch: 'Exact' });
    return then.order === 0 && !isWitness(then.found);
  };

  const verdict = await hasRewound().catch(() => false);
  signal.throwIfAborted();
  return { hasRewound: verdict, version };
}

/** The collection's own selectors stay, since a role may allow only them. */
function narrowed(collection: Collection, witness: Identity | undefined): Collection {
  const byName = witness && fieldSelectorText({ 'metadata.name': witness.name });
  return {
    ...collection,
    namespace: witness?.namespace ?? collection.namespace,
    fieldSelector: [...new Set([collection.fieldSelector, byName])].filter(Boolean).join(','),
    metadataOnly: true,
  };
}
