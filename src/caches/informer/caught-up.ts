// Whether a cache has reached what the server has shown, in the answer to a write or in a list.
import { checkArgument, is } from '../../base/arguments/index.js';
import type { Status } from '../../base/errors/index.js';
import { compareVersions, keyOf, type KubeObject, type ObjectName } from '../../objects/resources/index.js';
import { parseFieldSelector, parseLabelSelector } from '../../objects/selectors/index.js';
import type { Entry, Identity } from '../store/index.js';
import type { Query } from './query.js';
import type { SharedCache } from './shared-cache.js';

/** Tells whether a cache shows by now what it should. */
export type Expectation = () => boolean;

/** What a list has found, within the cache's own selectors. */
export interface Listing {
  readonly namespace: string | undefined;
  readonly resourceVersion: string | undefined;
  readonly objects: readonly Identity[];
  /** Whether an object of that name would have been among them. */
  readonly covers: (name: ObjectName) => boolean;
}

/**
 * The cache has passed the version of the list, or holds just what that has found. The second is needed because a
 * list has the version of the whole server, which the watch of a quiet resource reaches only with its next bookmark.
 */
export function expectList<T>(
  cache: SharedCache<T>,
  { namespace, resourceVersion, objects, covers }: Listing,
): Expectation {
  const listed = new Set(objects.map(keyOf));
  const isLeftOver = ({ identity }: Entry<T>): boolean => covers(identity) && !listed.has(keyOf(identity));
  let awaited = objects;
  return () => {
    if (hasPassed(cache, namespace, resourceVersion)) return true;
    awaited = awaited.filter((object) => !shows(cache, object));
    return awaited.length === 0 && !cache.select({ namespace, selector: undefined }).some(isLeftOver);
  };
}

/** The cache reflects `written`, the server's answer to a write or a deletion. */
export function expectWrite<T>(cache: SharedCache<T>, written: KubeObject | Status): Expectation {
  checkArgument('written', written, is.object);
  if (written.kind === 'Status') return expectDeletion(cache, written as Status);
  const { metadata } = written as KubeObject;
  checkArgument(
    'written.metadata.resourceVersion',
    (written as Partial<KubeObject>).metadata?.resourceVersion,
    is.string,
  );
  const belongs = cache.covers(metadata.namespace) && matchesQuery(cache.query, written as KubeObject);
  // Removing the last finalizer deletes the object, yet the answer keeps the version from before.
  const isReleased = metadata.deletionTimestamp !== undefined && !metadata.finalizers?.length;
  return () => {
    const cached = cache.entry(metadata)?.identity;
    if (isReleased && cached?.uid === metadata.uid && cached?.finalizers?.length) return false;
    return shows(cache, metadata) || (!cached && !belongs);
  };
}

/** The Status of a deletion has neither a version nor a namespace, but the uid is enough. */
function expectDeletion<T>(cache: SharedCache<T>, { details: { name = '', uid } = {} }: Status): Expectation {
  return () =>
    !cache
      .segments({})
      .flatMap(({ store }) => store.named(name))
      .some(({ identity }) => identity.uid === uid && !identity.deletionTimestamp);
}

/** Whether the cache has seen this version of the object. It may have dropped the object since. */
function shows<T>(cache: SharedCache<T>, object: Identity): boolean {
  const cached = cache.entry(object)?.identity.resourceVersion;
  const { namespace, resourceVersion } = object;
  return (
    cached === resourceVersion ||
    compareVersions(cached, resourceVersion) > 0 ||
    hasPassed(cache, namespace, resourceVersion)
  );
}

function hasPassed<T>(cache: SharedCache<T>, namespace: string | undefined, version: string | undefined): boolean {
  return compareVersions(cache.partition(namespace)?.status.resourceVersion, version) >= 0;
}

/** Whether a query's selectors and filter let an object pass. */
export function matchesQuery(
  { resource, labelSelector, fieldSelector, filter }: Query<unknown>,
  object: KubeObject,
): boolean {
  if (!parseLabelSelector(labelSelector).matches(object.metadata.labels)) return false;
  if (!parseFieldSelector(fieldSelector).matches(object)) return false;
  try {
    // The answer of a subresource, such as a Scale, is not what `filter` was written for.
    return object.kind !== resource.kind || (filter?.(object) ?? true);
  } catch {
    // The cache will keep a place for the object, and report the throw.
    return true;
  }
}
