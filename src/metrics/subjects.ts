// What a `Metrics` looks at: factories, sets of clusters and single caches, in any mix.
import { checkArgument, is } from '../arguments/index.js';
import { isReadableCache, toHandle, type Cache, type ReadableCache } from '../cache/index.js';
import { isClusterSet, type ClusterSet, type Member } from '../compose/index.js';
import type { SharedInformerFactory } from '../informer/index.js';
import type { Clock } from '../time/index.js';

/** What can be measured. A factory or a set brings all its informers, so a cache need be named only if it is derived. */
export type MetricsSubject = SharedInformerFactory | ClusterSet | ReadableCache;

/** A factory, and the value of its `cluster` label if it has one. */
export type Labelled = Pick<Member, 'informers'> & Partial<Member>;

const isSubject = {
  expected: 'a SharedInformerFactory, a ClusterSet, a cache, or an array of those',
  test: (value: unknown) => isReadableCache(value) || is.function.test((Object(value) as Partial<ClusterSet>).informer),
};

/** The subjects of one `Metrics`, by sort. */
export class Subjects {
  readonly #sets: ClusterSet[] = [];
  readonly #factories: SharedInformerFactory[] = [];
  readonly #handles: ReadableCache[] = [];

  constructor(subjects: MetricsSubject | readonly MetricsSubject[]) {
    for (const subject of new Set([subjects].flat())) {
      checkArgument('informers', subject, isSubject);
      if (isReadableCache(subject)) this.#handles.push(subject);
      else if (isClusterSet(subject)) this.#sets.push(subject);
      else this.#factories.push(subject);
    }
  }

  /** The caches that were named one by one. */
  get caches(): Cache<unknown>[] {
    return this.#handles.map((handle) => toHandle('cache', handle).cache);
  }

  get clock(): Clock | undefined {
    return this.#factories[0]?.cluster.clock ?? this.#sets[0]?.clock ?? this.caches[0]?.description.clock;
  }

  /** Calls `visit` for each factory, and for each that a set gains until `signal` aborts. */
  forEachFactory(visit: (factory: Labelled) => void, signal: AbortSignal): void {
    // A factory has no name, so its server's address stands in wherever there is more than one.
    const hasSeveral = this.#factories.length + this.#sets.length > 1;
    for (const informers of this.#factories) {
      visit({ informers, name: hasSeveral ? informers.cluster.server.replace(/^\w+:\/\//, '') : undefined });
    }
    for (const set of this.#sets) set.forEach(visit, signal);
  }
}
