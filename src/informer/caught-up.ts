import { checkArgument, is } from '../arguments/index.js';
import type { Status } from '../errors/index.js';
import { compareVersions, keyOf, type KubeObject } from '../resources/index.js';
import { parseFieldSelector, parseLabelSelector } from '../selectors/index.js';
import type { Query } from './query.js';
import type { SharedCache } from './shared-cache.js';

/** A write that a cache is to reflect: the key of its object, and the test for whether it does. */
export interface Expectation {
  readonly key: string;
  isMet(): boolean;
}

/** What the cache must show before it reflects `written`, the server's answer to a write or a deletion. */
export function expectWrite<T>(cache: SharedCache<T>, written: KubeObject | Status): Expectation {
  checkArgument('written', written, is.object);
  return written.kind === 'Status'
    ? expectDeletion(cache, written as Status)
    : expectVersion(cache, written as KubeObject);
}

/** The Status of a deletion has neither a version nor a namespace, but the uid is enough. */
function expectDeletion<T>(cache: SharedCache<T>, { details: { name = '', uid } = {} }: Status): Expectation {
  return {
    key: name,
    isMet: () =>
      !cache
        .segments({})
        .flatMap(({ store }) => store.named(name))
        .some(({ identity }) => identity.uid === uid && !identity.deletionTimestamp),
  };
}

function expectVersion<T>(cache: SharedCache<T>, written: KubeObject): Expectation {
  const { metadata } = written;
  checkArgument(
    'written.metadata.resourceVersion',
    (written as Partial<KubeObject>).metadata?.resourceVersion,
    is.string,
  );
  const { name, namespace } = metadata;
  const belongs = cache.covers(namespace) && matches(cache.query, written);
  const isReached = (version: string | undefined): boolean => compareVersions(version, metadata.resourceVersion) >= 0;
  // Removing the last finalizer deletes the object, yet the answer keeps the version from before.
  const isReleased = metadata.deletionTimestamp !== undefined && !metadata.finalizers?.length;
  return {
    key: keyOf(metadata),
    isMet() {
      const cached = cache.entry({ name, namespace })?.identity;
      if (isReleased && cached?.uid === metadata.uid && cached?.finalizers?.length) return false;
      if (isReached(cache.position(metadata.namespace))) return true;
      return cached ? isReached(cached.resourceVersion) : !belongs;
    },
  };
}

function matches({ resource, labelSelector, fieldSelector, filter }: Query<unknown>, object: KubeObject): boolean {
  // The answer of a subresource, such as a Scale, is not what `filter` was written for.
  const isWhole = object.kind === resource.kind;
  return (
    parseLabelSelector(labelSelector).matches(object.metadata.labels) &&
    parseFieldSelector(fieldSelector).matches(object) &&
    (!isWhole || (filter?.(object) ?? true))
  );
}
