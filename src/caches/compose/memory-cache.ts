import { checkArgument, checkOptions, is } from '../../base/arguments/index.js';
import { KubeError, type ObjectOrigin } from '../../base/errors/index.js';
import { isSameValue } from '../../base/formats/index.js';
import { systemClock } from '../../base/time/index.js';
import { backpressure, Cache, CacheHandle, HANDLE_RULES, propagate, settleNow, toCacheKey } from '../cache/index.js';
import type { CacheKey, HandleOptions, LookupOptions, Region, Segment } from '../cache/index.js';
import type { CacheStatus } from '../reflector/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import { copyForSharing, share, type KnownEntry } from '../store/index.js';
import { Outputs } from './outputs.js';

/** Options of a {@link MemoryCache}. */
export interface MemoryCacheOptions<T, IndexName extends string = string> extends HandleOptions<T, IndexName> {
  /** What errors, `status.parts` and metrics call it. Default: `memory`. */
  readonly name?: string | undefined;
  /** Whether its objects have namespaces. One that names none is then in `default`. Default: true. */
  readonly namespaced?: boolean | undefined;
}

const RULES = { ...HANDLE_RULES, name: is.string, namespaced: is.boolean };

/**
 * A cache that you fill yourself. It goes wherever an informer does, so it tests a `derive` or a reconcile without a
 * server, and joins data from outside the cluster to other caches.
 *
 * @example
 * ```ts
 * const pods = new MemoryCache([{ metadata: { name: 'web-0' } }]);
 * const count = compute((read) => read(pods).size);
 * pods.delete('web-0');
 * ```
 */
export class MemoryCache<
  T extends Pick<KubeObject, 'metadata'> = KubeObject,
  IndexName extends string = string,
> extends CacheHandle<T, IndexName> {
  readonly #written: WrittenCache<T>;

  /** It is live from the start. */
  constructor(objects: readonly T[] = [], options: MemoryCacheOptions<NoInfer<T>, IndexName> = {}) {
    checkArgument('objects', objects, is.array);
    checkOptions(options, RULES);
    const { name = 'memory', namespaced = true } = options;
    const keySpace = { hasNamespaces: namespaced, hasClusters: false, defaultNamespace: () => 'default' };
    const written = new WrittenCache<T>({ name, title: `The cache ${name}`, keySpace, clock: systemClock });
    super(written, options);
    this.#written = written;
    for (const object of objects) this.set(object);
  }

  /** Adds a frozen copy of `object`, or replaces the one of its name. An equal object is no event, and one with a new uid is two. */
  set(object: T): void {
    checkArgument('object.metadata', (object as Partial<T> | undefined)?.metadata, is.object);
    const key = this.#keyOf(object.metadata.name, { namespace: object.metadata.namespace });
    const previous = this.cache.entry(key)?.object;
    if (isSameValue(object, previous)) return;
    const copy = share(copyForSharing(object), previous);
    this.#written.write(key, { identity: { ...copy.metadata, namespace: key.namespace }, object: copy });
  }

  /** Deletes the object of that name. Returns whether there was one. */
  delete(name: string, options: LookupOptions = {}): boolean {
    const key = this.#keyOf(name, options);
    if (!this.cache.entry(key)) return false;
    this.#written.write(key, undefined);
    return true;
  }

  /** Makes it `stale`, as an outage does an informer, or `live` again. It takes writes in either state. */
  setStale(isStale: boolean): void {
    checkArgument('isStale', isStale, is.boolean);
    this.#written.setStale(isStale);
  }

  #keyOf(name: string, options: LookupOptions): CacheKey {
    const { state, description } = this.cache;
    if (state === 'stopped') throw new KubeError('STOPPED', `${description.title} was stopped`);
    return toCacheKey(description.keySpace, name, options);
  }
}

const MADE_STALE = new KubeError('NOT_SYNCED', 'setStale(true) was called');

class WrittenCache<T> extends Cache<T> {
  readonly #objects = new Outputs<T>(this.indexers);
  #sawSecrets = false;

  override get status(): CacheStatus {
    return { ...super.status, lastError: this.state === 'stale' ? MADE_STALE : undefined };
  }

  override origin(): ObjectOrigin {
    return { sawSecrets: this.#sawSecrets };
  }

  segments(region: Region): Segment<T>[] {
    return this.#objects.segments(region);
  }

  write(key: CacheKey, entry: KnownEntry<T> | undefined): void {
    this.#sawSecrets ||= (entry?.object as Partial<KubeObject> | undefined)?.kind === 'Secret';
    // A write cannot wait as a watch does.
    if (backpressure()) settleNow();
    this.#objects.write(key, entry, 'deleted');
    propagate(() => this.publish(this.#objects.takeChanges()));
  }

  setStale(isStale: boolean): void {
    propagate(() => this.enter(isStale ? 'stale' : 'live'));
  }

  protected start(): void {
    this.enter('live');
  }
}
