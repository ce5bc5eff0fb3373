import { CacheHandle, keyIn, toHandle } from '../cache/index.js';
import type { CacheDelta, CacheDescription, CacheKey, ReadableCache, Region } from '../cache/index.js';
import { DerivedCache } from './derived-cache.js';
import { checkDerivation, type DeriveOptions } from './options.js';
import type { Job } from './outputs.js';
import type { Read } from './reader.js';

type Derivation<Source, T> = (object: Source, read: Read, key: CacheKey) => T | undefined;

/**
 * A cache with one output for each object of `source`, under the same name, namespace and cluster.
 *
 * `toOutput` runs again when its object changes, or anything that it has read through `read`. `undefined` leaves the key
 * out. After a throw, which is reported, the key is not known. An equal output is no event. Outputs are frozen.
 *
 * @example
 * ```ts
 * const podCounts = derive(deployments, ({ metadata, spec }, read) =>
 *   read(pods).list({ namespace: metadata.namespace, labelSelector: spec?.selector }).length);
 * ```
 */
export function derive<Source, T, IndexName extends string = string>(
  source: ReadableCache<Source>,
  toOutput: (object: Source, read: Read, key: CacheKey) => T | undefined,
  options: DeriveOptions<NoInfer<T>, IndexName> = {},
): ReadableCache<T, NoInfer<IndexName>> {
  const handle = toHandle('source', source);
  const { description } = handle.cache;
  const names = checkDerivation({ toOutput }, options, `derive(${description.name})`);
  return new CacheHandle(new OnePerObject({ ...description, ...names }, handle, toOutput), options);
}

class OnePerObject<Source, T> extends DerivedCache<T, Source> {
  readonly #toOutput: Derivation<Source, T>;

  constructor(description: CacheDescription, source: CacheHandle<Source>, toOutput: Derivation<Source, T>) {
    super(description, source);
    this.#toOutput = toOutput;
  }

  protected onSourceChange(delta: CacheDelta<Source>): void {
    this.markDirty(keyIn(delta), delta);
  }

  protected override inSource(region: Region): Region {
    return region;
  }

  protected jobFor(key: CacheKey): Job<T> | undefined {
    const { name, namespace } = key;
    const entry = this.source?.cache.entry(key);
    if (!entry) return undefined;
    const { uid, labels } = entry.identity;
    return {
      identity: { name, namespace, uid, labels },
      failure: entry.failure,
      run: (read) => this.#toOutput(entry.object as Source, read, { ...key }),
    };
  }
}
