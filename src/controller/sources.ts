// A source says where a controller's events come from, and which of its objects each of them concerns. It is only a
// description: `caches.ts` opens the informers.
import { checkArgument, is } from '../base/arguments/index.js';
import { toHandle, type CacheHandle, type CacheKey } from '../caches/cache/index.js';
import { notAsync } from '../base/errors/index.js';
import type { InformerOptions } from '../caches/informer/index.js';
import { resourceName, type KubeObject, type ObjectName, type Resource } from '../objects/resources/index.js';
import { isOwnersMark, ownerOf } from './declared/marks.js';
import type { UpdateFilter } from './filters.js';
import { HELD_BY } from './helpers/finalizers.js';
import type { ControllerOptions, Related, SourceOptions, Watched, WatchedCache } from './options.js';
import { shardOf, type Shard } from './shard.js';

/** One source of a controller's events. */
export interface Source {
  readonly role: 'primary' | 'owned' | 'watched';
  /** The informer to open, or a cache of the user's own. */
  readonly origin: InformerSpec | CacheHandle<KubeObject>;
  readonly name?: string | undefined;
  readonly filters: readonly UpdateFilter[] | undefined;
  /** The controller's objects that a change to `object` concerns. */
  readonly map: (object: KubeObject, key: CacheKey, primary: CacheHandle<KubeObject>) => readonly ObjectName[];
}

/** The arguments of `informers.informer()`. */
export type InformerSpec = readonly [resource: Resource, options: InformerOptions<KubeObject>];

type Options = ControllerOptions<KubeObject>;
type Filter = (object: KubeObject) => boolean;
type Transform = (object: KubeObject) => KubeObject;

/** Whether the controller opens this source's informer itself. */
export function isSpec(origin: Source['origin']): origin is InformerSpec {
  return Array.isArray(origin);
}

/** The controller's own resource. */
export function primarySource(resource: Resource, name: string, options: Options): Source {
  const filter = inShard(options.filter, options.shard, 'itself', ({ metadata }) => [metadata]);
  const origin = toSpec(resource, { ...options, filter });
  return { role: 'primary', origin, name, filters: options.filters, map: (_object, key) => [key] };
}

/** An entry of `owns`. A child leads to its owner. */
export function ownedSource(entry: Related, owner: Resource, options: Options): Source {
  const map = (child: KubeObject): ObjectName[] => {
    const name = ownerOf(child, owner);
    return name ? [name] : [];
  };
  const origin = toSpec(entry.resource, {
    ...entry,
    ...namespacesOf(entry, options),
    filter: inShard(entry.filter, options.shard, resourceName(owner), map),
  });
  return { role: 'owned', origin, name: entry.name, filters: entry.filters, map };
}

/** An entry of `watches`. `hasNamespaces` says whether the controller's own objects have them. */
export function watchedSource(
  entry: Watched<KubeObject, KubeObject> | WatchedCache<KubeObject, KubeObject>,
  hasNamespaces: boolean,
  options: Options,
): Source {
  const map: Source['map'] = (object, key, primary) => {
    const names = notAsync((entry.map as WatchedCache<KubeObject, KubeObject>['map'])(object, primary, key));
    checkArgument('Its result', names, is.array);
    return names.map(({ name, namespace = key.namespace }) => {
      checkArgument('The name in each result', name, is.string);
      if (hasNamespaces) checkArgument('The namespace in each result', namespace, is.string);
      return { name, namespace };
    });
  };
  const { filters } = entry;
  if (entry.cache) return { role: 'watched', origin: toHandle('cache', entry.cache), filters, map };
  const origin = toSpec(entry.resource, { ...entry, ...(!entry.allNamespaces && namespacesOf(entry, options)) });
  return { role: 'watched', origin, name: entry.name, filters, map };
}

/** The entry's own choice of namespaces, or else the controller's. */
function namespacesOf(entry: Related, options: Options): Pick<Options, 'namespace' | 'namespaceSelector'> {
  const hasOwn = entry.namespace !== undefined || entry.namespaceSelector !== undefined;
  const { namespace, namespaceSelector } = hasOwn ? entry : options;
  return { namespace, namespaceSelector };
}

function toSpec(resource: Resource, options: SourceOptions<KubeObject>): InformerSpec {
  const { namespace, namespaceSelector, labelSelector, fieldSelector, optional, filter } = options;
  const { metadataOnly, dropManagedFields, transform, indexes, resyncMs } = options;
  const selection = { namespace, namespaceSelector, labelSelector, fieldSelector, optional, filter };
  const shape = { metadataOnly, dropManagedFields, transform: transform && keepingIdentity(transform) };
  return [resource, { ...selection, ...shape, indexes, resyncMs }];
}

// Informers share a cache only if their filter and transform are the very same functions, so those made here are kept.
const shardFilters = new WeakMap<Filter, Map<string, Filter>>();
const transforms = new WeakMap<Transform, Transform>();
const keepAll: Filter = () => true;

/** Narrows `filter` to the objects that `map`, known as `mapName`, leads into the shard. */
function inShard(
  filter: Filter | undefined,
  shard: Shard | undefined,
  mapName: string,
  map: (object: KubeObject) => ObjectName[],
): Filter | undefined {
  if (!shard) return filter;
  const { index, count } = shard;
  const passes = filter ?? keepAll;
  const known = shardFilters.get(passes) ?? new Map<string, Filter>();
  const key = `${index}/${count} by ${mapName}`;
  const narrowed: Filter =
    known.get(key) ?? ((object) => map(object).some((name) => shardOf(name, count) === index) && passes(object));
  shardFilters.set(passes, known.set(key, narrowed));
  return narrowed;
}

const KEPT_METADATA = new Set(
  'name namespace uid resourceVersion generation ownerReferences finalizers deletionTimestamp'.split(' '),
);

/** Without this, a transform that dropped `finalizers` would have the controller erase those of others. */
function keepingIdentity(transform: Transform): Transform {
  const keeping: Transform =
    transforms.get(transform) ??
    ((object) => {
      const { apiVersion, kind, metadata } = object;
      const kept = Object.fromEntries(Object.entries(metadata).filter(([field]) => KEPT_METADATA.has(field)));
      const trimmed = notAsync(transform(object));
      const identified = { ...trimmed.metadata, ...kept };
      for (const field of ['labels', 'annotations'] as const) {
        const marks = Object.entries(metadata[field] ?? {}).filter(
          ([name]) => name.startsWith(HELD_BY) || isOwnersMark(name),
        );
        if (marks.length > 0) identified[field] = { ...identified[field], ...Object.fromEntries(marks) };
      }
      return { ...trimmed, apiVersion, kind, metadata: identified };
    });
  transforms.set(transform, keeping);
  return keeping;
}
