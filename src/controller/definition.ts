// Checks what a `Controller` is given, and turns it into the one form that every run of it works from.
import { checkArgument, checkOptions, invalidArgument, is, type Rule } from '../base/arguments/index.js';
import { isReadableCache, toHandle, type CacheHandle, type ReadableCache } from '../caches/cache/index.js';
import { KubeError } from '../base/errors/index.js';
import { SET_RULES } from '../declared/index.js';
import { checkRules } from '../objects/readiness/index.js';
import { checkResource, type KubeObject, type Resource } from '../objects/resources/index.js';
import { isFinalizer } from './helpers/finalizers.js';
import type { ControllerOptions, Related, Watched, WatchedCache } from './options.js';
import { checkPace, PACE_RULES } from './queue/options.js';
import { checkShard } from './shard.js';
import { ownedSource, primarySource, watchedSource, type Source } from './sources.js';

/**
 * The options of any controller. The values of a user's own cache pass for objects here: only the options that such a
 * controller does not take, and the user's own functions, look inside them.
 */
export type AnyOptions = ControllerOptions<KubeObject>;

/** What a controller is, apart from any run of it. */
export interface Definition {
  readonly name: string;
  /** Undefined if it reconciles a cache of the user's own. */
  readonly resource: Resource | undefined;
  readonly options: AnyOptions;
  /** The primary source comes first. */
  readonly sources: readonly Source[];
}

const isFilters: Rule = {
  expected: 'an array of at least one function, such as generationChanged',
  test: (value) => Array.isArray(value) && value.length > 0 && value.every(is.function.test),
};

/** Namespaces and selectors are left to the informers. */
const SOURCE_RULES = {
  namespace: is.checkedLater,
  namespaceSelector: is.checkedLater,
  labelSelector: is.checkedLater,
  fieldSelector: is.checkedLater,
  optional: is.boolean,
  metadataOnly: is.boolean,
  dropManagedFields: is.boolean,
  filter: is.function,
  transform: is.function,
  indexes: is.object,
  resyncMs: is.interval,
  filters: isFilters,
  name: is.string,
};
const RELATED_RULES = { ...SOURCE_RULES, resource: is.checkedLater };
const CACHE_CONTROLLER_RULES = {
  ...PACE_RULES,
  reconcile: is.checkedLater,
  onGone: is.function,
  filters: isFilters,
  watches: is.array,
  name: is.string,
  concurrency: is.count,
  timeoutMs: is.interval,
  syncTimeoutMs: is.interval,
  onError: is.function,
};
const CONTROLLER_RULES = {
  ...CACHE_CONTROLLER_RULES,
  ...SOURCE_RULES,
  finalizer: is.object,
  owns: is.array,
  shard: is.object,
  readyCondition: is.boolean,
  ...SET_RULES,
  rules: is.array,
};

/** Throws unless the arguments are valid. */
export function define(primary: Resource | ReadableCache, options: AnyOptions, isOnSet: boolean): Definition {
  return isReadableCache(primary)
    ? defineForCache(toHandle('cache', primary) as CacheHandle<KubeObject>, options, isOnSet)
    : defineForResource(primary, options);
}

function defineForResource(resource: Resource, options: AnyOptions): Definition {
  checkResource(resource);
  checkOptions(options, CONTROLLER_RULES);
  const { name = resource.kind.toLowerCase(), finalizer, owns = [], shard, rules = [] } = options;
  checkShard(shard);
  checkRules(rules);
  if (finalizer) {
    checkOptions(finalizer, { name: is.checkedLater, cleanup: is.checkedLater });
    checkArgument('finalizer.name', finalizer.name, isFinalizer);
    checkArgument('finalizer.cleanup', finalizer.cleanup, is.function);
  }
  const owned = owns.map((entry) => ownedSource(checkOwned(entry), resource, options));
  const sources = [primarySource(resource, name, options), ...owned, ...checkCommon(options, resource.namespaced)];
  return { name, resource, options, sources };
}

function defineForCache(cache: CacheHandle<KubeObject>, options: AnyOptions, isOnSet: boolean): Definition {
  checkOptions<object>(options, CACHE_CONTROLLER_RULES);
  const { name, title, keySpace } = cache.cache.description;
  if (keySpace.hasClusters !== isOnSet) {
    const expected = isOnSet ? "one cluster's SharedInformerFactory" : 'the ClusterSet';
    const reason = `${title} ${isOnSet ? 'does not span' : 'spans'} clusters`;
    throw new KubeError('INVALID_ARGUMENT', `${reason}, so its controller needs ${expected}`);
  }
  const primary: Source = { role: 'primary', origin: cache, filters: options.filters, map: (_value, key) => [key] };
  const sources = [primary, ...checkCommon(options, keySpace.hasNamespaces)];
  return { name: options.name ?? name, resource: undefined, options, sources };
}

/** Checks the options that both kinds of controller take. Returns the sources of `watches`. */
function checkCommon(options: AnyOptions, hasNamespaces: boolean): Source[] {
  checkArgument('reconcile', options.reconcile, is.function);
  checkPace(options);
  return (options.watches ?? []).map((entry) => watchedSource(checkWatched(entry), hasNamespaces, options));
}

function checkOwned(entry: Resource | Related): Related {
  const related = 'resource' in Object(entry) ? (entry as Related) : { resource: entry as Resource };
  checkOptions(related, RELATED_RULES);
  checkResource(related.resource);
  return related;
}

type WatchesEntry = Watched<KubeObject, KubeObject> | WatchedCache<KubeObject, KubeObject>;

function checkWatched(entry: WatchesEntry): WatchesEntry {
  checkArgument('Each entry of watches', entry, {
    expected: '{ resource, map } or { cache, map }',
    test: (value) => ['resource', 'cache'].some((field) => (Object(value) as Record<string, unknown>)[field]),
  });
  if (entry.cache) {
    checkOptions<object>(entry, { cache: is.checkedLater, filters: isFilters, map: is.checkedLater });
  } else {
    checkOptions<object>(entry, { ...RELATED_RULES, allNamespaces: is.boolean, map: is.checkedLater });
    checkResource(entry.resource);
    for (const option of ['namespace', 'namespaceSelector'] as const) {
      if (entry.allNamespaces && entry[option])
        throw invalidArgument(option, 'left out with allNamespaces', entry[option]);
    }
  }
  checkArgument('map', entry.map, is.function);
  return entry;
}
