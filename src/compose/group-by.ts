import { CacheHandle, keyIn, keyText, toHandle } from '../cache/index.js';
import type { CacheDelta, CacheDescription, CacheKey, ComposedCache, ReadableCache } from '../cache/index.js';
import { toIndexer, type Entry, type Indexer, type IndexFunction } from '../store/index.js';
import { DerivedCache, type Job } from './derived-cache.js';
import { checkDerivation, NAMES_ONLY, type DeriveOptions } from './options.js';
import { departureIn } from './outputs.js';
import type { Read } from './reader.js';

type Aggregation<Source, T> = (group: Source[], name: string, read: Read) => T | undefined;

/**
 * A cache with one output for each group of the objects of `source`, under the group's name. `groupsOf` puts an object
 * into no, one or several groups. `toOutput` is as for `derive`, and never sees an empty group.
 *
 * @example
 * ```ts
 * const podsPerNode = groupBy(pods, (pod) => pod.spec?.nodeName, (group) => group.length);
 * ```
 */
export function groupBy<Source, T, IndexName extends string = string>(
  source: ReadableCache<Source>,
  groupsOf: IndexFunction<Source>,
  toOutput: (group: Source[], name: string, read: Read) => T | undefined,
  options: DeriveOptions<NoInfer<T>, IndexName> = {},
): ComposedCache<T, NoInfer<IndexName>> {
  const handle = toHandle('source', source);
  const { description } = handle.cache;
  const names = checkDerivation({ groupsOf, toOutput }, options, `groupBy(${description.name})`);
  const cache = new OnePerGroup(
    { ...description, ...names, kind: undefined, keySpace: NAMES_ONLY },
    handle,
    groupsOf,
    toOutput,
  );
  return new CacheHandle(cache, options) as ComposedCache<T, IndexName>;
}

class OnePerGroup<Source, T> extends DerivedCache<T, Source> {
  readonly #grouping: Indexer<Source>;
  readonly #toOutput: Aggregation<Source, T>;
  /** The members of each group by key, so that one that changes keeps its place. */
  readonly #groups = new Map<string, Map<string, Source>>();
  readonly #groupsOfMember = new Map<string, readonly string[]>();

  constructor(
    description: CacheDescription,
    source: CacheHandle<Source>,
    groupsOf: IndexFunction<Source>,
    toOutput: Aggregation<Source, T>,
  ) {
    super(description, source);
    const role = `The grouping of ${description.name}`;
    this.#grouping = toIndexer(
      role,
      groupsOf,
      (error) => this.report(error),
      () => source.cache.origin(),
    );
    this.#toOutput = toOutput;
    this.scope.defer(() => {
      this.#groups.clear();
      this.#groupsOfMember.clear();
    });
  }

  protected onSourceChange(delta: CacheDelta<Source>): void {
    const member = keyText(keyIn(delta));
    const { next } = delta;
    const grouped = next ? this.#groupsOf(next) : [];
    const names = grouped ?? [];
    const departure = grouped ? departureIn(delta) : 'failed';
    for (const name of this.#groupsOfMember.get(member) ?? []) {
      const group = this.#groups.get(name);
      if (!names.includes(name) && group?.delete(member) && group.size === 0) this.#groups.delete(name);
      this.markDirty({ name }, departure);
    }
    if (!next || names.length === 0) {
      this.#groupsOfMember.delete(member);
      return;
    }
    this.#groupsOfMember.set(member, names);
    for (const name of names) {
      this.#groups.set(name, (this.#groups.get(name) ?? new Map<string, Source>()).set(member, next.object));
      this.markDirty({ name });
    }
  }

  protected jobFor({ name }: CacheKey): Job<T> | undefined {
    const group = this.#groups.get(name);
    return group && { identity: { name }, run: (read) => this.#toOutput([...group.values()], name, read) };
  }

  /** Undefined if the user's function throws. */
  #groupsOf(entry: Entry<Source>): readonly string[] | undefined {
    try {
      return this.#grouping.valuesOf(entry);
    } catch (thrown) {
      this.#grouping.onFailure?.(entry, thrown);
      return undefined;
    }
  }
}
