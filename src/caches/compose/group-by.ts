import { CacheHandle, keyIn, keyText, toHandle } from '../cache/index.js';
import type { CacheDelta, CacheDescription, CacheKey, ReadableCache } from '../cache/index.js';
import { KubeError } from '../../base/errors/index.js';
import { toIndexer, type Entry, type IndexFunction, type UserIndexer } from '../store/index.js';
import { DerivedCache } from './derived-cache.js';
import { checkDerivation, NAMES_ONLY, type DeriveOptions } from './options.js';
import type { Job } from './outputs.js';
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
): ReadableCache<T, NoInfer<IndexName>> {
  const handle = toHandle('source', source);
  const { description } = handle.cache;
  const names = checkDerivation({ groupsOf, toOutput }, options, `groupBy(${description.name})`);
  const cache = new OnePerGroup(
    { ...description, ...names, kind: undefined, keySpace: NAMES_ONLY },
    handle,
    groupsOf,
    toOutput,
  );
  return new CacheHandle(cache, options);
}

class OnePerGroup<Source, T> extends DerivedCache<T, Source> {
  readonly #grouping: UserIndexer<Source>;
  readonly #toOutput: Aggregation<Source, T>;
  /** The members of each group by key, so that one that changes keeps its place. */
  readonly #groups = new Map<string, Map<string, Source>>();
  readonly #groupsOfMember = new Map<string, readonly string[]>();
  /** The members whose groups cannot be told, and why. Each stays in its last groups, and may belong in any other. */
  readonly #unplaced = new Map<string, KubeError>();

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
    const before = this.#groupsOfMember.get(member) ?? [];
    const names = next ? this.#groupsOf(next) : [];
    if (names instanceof KubeError) {
      this.#unplaced.set(member, names);
      this.reviewStatus(false);
      for (const name of before) this.markDirty({ name });
      return;
    }
    if (this.#unplaced.delete(member)) this.reviewStatus(true);
    for (const name of before) {
      const group = this.#groups.get(name);
      if (!names.includes(name) && group?.delete(member) && group.size === 0) this.#groups.delete(name);
      this.markDirty({ name }, delta);
    }
    if (names.length > 0) this.#groupsOfMember.set(member, names);
    else this.#groupsOfMember.delete(member);
    for (const name of names) {
      this.#groups.set(name, (this.#groups.get(name) ?? new Map<string, Source>()).set(member, next?.object as Source));
      this.markDirty({ name }, delta);
    }
  }

  protected jobFor({ name }: CacheKey): Job<T> | undefined {
    const group = this.#groups.get(name);
    if (!group) return undefined;
    let failure: KubeError | undefined;
    if (this.#unplaced.size > 0) for (const member of group.keys()) failure ??= this.#unplaced.get(member);
    return { identity: { name }, failure, run: (read) => this.#toOutput([...group.values()], name, read) };
  }

  protected override gap(): KubeError | undefined {
    return this.#unplaced.values().next().value;
  }

  #groupsOf(entry: Entry<Source>): readonly string[] | KubeError {
    if (entry.failure) return entry.failure;
    try {
      return this.#grouping.valuesOf(entry);
    } catch (thrown) {
      return this.#grouping.onThrow(entry, thrown);
    }
  }
}
