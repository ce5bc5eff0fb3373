import { callbackError, KubeError, notAsync } from '../errors/index.js';
import { checkArgument, is } from '../arguments/index.js';
import type { DeadlineOptions, Informer, SharedInformerFactory } from '../informer/index.js';
import { keyOf, resourceName, type KubeObject, type ObjectName, type Resource } from '../resources/index.js';
import type { UpdateFilter } from './filters.js';
import { controllerOf } from './helpers/owners.js';
import { toRelated, type ControllerOptions, type Related } from './options.js';
import type { Priority } from './queue/options.js';
import { shardOf, type Shard } from './shard.js';

/** Where the events of a controller's informers go. */
export interface Sink {
  enqueue(name: ObjectName, priority: Priority): void;
  /** One of the controller's own objects has left the cache. */
  onGone(object: KubeObject): void;
  /** A child is going, or has left `owner`. That may be the garbage collector's doing. */
  onChildLost(owner: ObjectName): void;
  onError(error: KubeError): void;
  onStopped(): void;
}

/** One informer, and the objects that each of its own concerns. */
interface Source {
  readonly informer: Informer;
  readonly filters: readonly UpdateFilter[] | undefined;
  readonly map: Mapping;
}

type Mapping = (object: KubeObject) => readonly ObjectName[];
type Filter = (object: KubeObject) => boolean;

const BY_OWNER = 'controller uid';

/** The informers of one run of a controller. They stop with `signal`. */
export class Sources {
  readonly primary: Informer;
  readonly #all: Source[] = [];
  readonly #owned: Source[];
  readonly #sink: Sink;

  constructor(
    informers: SharedInformerFactory,
    resource: Resource,
    options: ControllerOptions<KubeObject>,
    sink: Sink,
    signal: AbortSignal,
  ) {
    this.#sink = sink;
    const { owns = [], watches = [], shard } = options;
    const open = (related: Related, map: Mapping, filter?: Filter): Source => {
      const { namespace, labelSelector, fieldSelector, metadataOnly, dropManagedFields, indexes, resyncMs } = related;
      const query = { namespace, labelSelector, fieldSelector, metadataOnly, dropManagedFields, filter };
      const informer = informers
        .informer(related.resource, { ...query, indexes, resyncMs, signal })
        .on('error', (error) => sink.onError(error))
        .on('status', ({ state }) => state === 'stopped' && sink.onStopped());
      const source = { informer, filters: related.filters, map };
      this.#all.push(source);
      return source;
    };

    const itself: Mapping = ({ metadata }) => [metadata];
    const owner = ownerMapping(resource);
    this.primary = open({ ...options, resource }, itself, shard && shardFilter(shard, 'itself', itself)).informer;
    this.#owned = owns.map(toRelated).map(({ namespace = options.namespace, indexes, ...rest }) => {
      const byOwner = { ...indexes, [BY_OWNER]: (child: KubeObject) => controllerOf(child)?.uid };
      const filter = shard && shardFilter(shard, resourceName(resource), owner);
      return open({ ...rest, namespace, indexes: byOwner }, owner, filter);
    });
    for (const { namespace = options.namespace, allNamespaces, map, ...rest } of watches) {
      open({ ...rest, namespace: allNamespaces ? undefined : namespace }, (object) => {
        const names = notAsync(map(object, this.primary));
        checkArgument('Its result', names, is.array);
        return names.map(({ name, namespace = object.metadata.namespace }) => {
          checkArgument('The name in each result', name, is.string);
          if (resource.namespaced) checkArgument('The namespace in each result', namespace, is.string);
          return { name, namespace };
        });
      });
    }
  }

  async synced(options: DeadlineOptions): Promise<void> {
    await Promise.all(this.#all.map(({ informer }) => informer.synced(options)));
  }

  /** Enqueues what is cached, and from then on what changes. */
  listen(): void {
    this.primary.on('delete', (object) => this.#sink.onGone(object));
    for (const { informer, map } of this.#owned) {
      const onLost = (child: KubeObject): void => map(child).forEach((owner) => this.#sink.onChildLost(owner));
      informer.on('delete', onLost).on('update', (child, previous) => {
        if (child.metadata.deletionTimestamp || controllerOf(child)?.uid !== controllerOf(previous)?.uid)
          onLost(previous);
      });
    }
    for (const source of this.#all) {
      let priority: Priority = 'low';
      // The listener has heard of all that is cached before `on` returns.
      source.informer.on('add', (object) => this.#enqueue(source, object, priority));
      priority = 'high';
      source.informer.on('delete', (object) => this.#enqueue(source, object, 'high'));
      source.informer.on('update', (object, previous, { resync }) => {
        if (resync) this.#enqueue(source, object, 'low');
        else if (this.#counts(source, object, previous)) this.#enqueue(source, object, 'high', previous);
      });
    }
  }

  /** The first informer for `resource`. */
  informer(resource: Resource): Informer {
    return find(this.#all, resource, "the controller's own resource, nor in its owns or watches");
  }

  /** The cached objects of `resource` whose controller is `owner`. */
  owned({ metadata: { uid = '', namespace } }: KubeObject, resource: Resource): KubeObject[] {
    return find(this.#owned, resource, "in the controller's owns")
      .byIndex(BY_OWNER, uid)
      .filter(({ metadata }) => !namespace || metadata.namespace === namespace);
  }

  #counts(source: Source, object: KubeObject, previous: KubeObject): boolean {
    if (!source.filters || object.metadata.deletionTimestamp !== previous.metadata.deletionTimestamp) return true;
    try {
      return source.filters.some((passes) => notAsync(passes(object, previous)));
    } catch (thrown) {
      this.#report('A filter', object, thrown);
      return true;
    }
  }

  /** Both sides of an update go in as one set, or an idle worker would take the key between them and run it twice. */
  #enqueue({ map }: Source, object: KubeObject, priority: Priority, previous?: KubeObject): void {
    const names = new Map<string, ObjectName>();
    for (const side of previous ? [previous, object] : [object]) {
      try {
        for (const name of map(side)) names.set(keyOf(name), name);
      } catch (thrown) {
        this.#report('A map of watches', side, thrown);
      }
    }
    for (const name of names.values()) this.#sink.enqueue(name, priority);
  }

  #report(role: string, { kind, metadata }: KubeObject, thrown: unknown): void {
    this.#sink.onError(callbackError({ role, kind, key: keyOf(metadata) }, thrown));
  }
}

function find(sources: readonly Source[], resource: Resource, where: string): Informer {
  const found = sources.find(
    ({ informer }) =>
      informer.resource.apiVersion === resource.apiVersion && informer.resource.plural === resource.plural,
  );
  if (!found) throw new KubeError('INVALID_ARGUMENT', `${resourceName(resource)} is not ${where}`);
  return found.informer;
}

/** Maps a child to its controller, if that is of `resource` in any version. */
function ownerMapping({ group, kind, namespaced }: Resource): Mapping {
  return (child) => {
    const owner = controllerOf(child);
    if (owner?.kind !== kind || owner.apiVersion.replace(/\/?[^/]*$/, '') !== group) return [];
    return [{ name: owner.name, namespace: namespaced ? child.metadata.namespace : undefined }];
  };
}

/** Informers share a cache only if their filter is the very same function. */
const shardFilters = new Map<string, Filter>();

/** Keeps the objects that `map`, known as `mapName`, leads into the shard. */
function shardFilter({ index, count }: Shard, mapName: string, map: Mapping): Filter {
  const key = `${index}/${count} by ${mapName}`;
  const filter = shardFilters.get(key) ?? ((object) => map(object).some((name) => shardOf(name, count) === index));
  shardFilters.set(key, filter);
  return filter;
}
