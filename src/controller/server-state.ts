// A write without an answer may have happened or not. To find out what a cache must show, the server is asked for all
// that the write could have touched.
import { sleep } from '../base/cancellation/index.js';
import { PAGE_SIZE, readList, toCollection, type Write } from '../client/cluster/index.js';
import { expectList, type Expectation, type SharedCache } from '../caches/informer/index.js';
import type { ObjectMeta } from '../objects/resources/index.js';
import { fieldSelectorText } from '../objects/selectors/index.js';
import { exponentialBackoff } from '../base/time/index.js';

type Cache = SharedCache<unknown>;

/** The lists of one namespace for one cache. `next` is the one that has not begun yet, if somebody waits for it. */
interface Series {
  next?: Promise<Expectation> | undefined;
  /** Resolves when the last list and the pause after it are over. */
  rested: Promise<void>;
  count: number;
}

/** Asks the server on behalf of one run of a controller, until `signal` aborts. */
export class ServerState {
  readonly #series = new WeakMap<Cache, Map<string | undefined, Series>>();
  readonly #signal: AbortSignal;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  /** What `cache` must show before it reflects `write`, which has failed by now. */
  expect(cache: Cache, write: Write): Promise<Expectation> {
    return write.name === undefined ? this.#listAll(cache, write.namespace) : read(cache, write, this.#signal);
  }

  /**
   * Where the server makes up the name, it takes a list of the whole namespace. A server that fails such writes is in
   * trouble already, so all of them share the next list, and the lists come ever more slowly while failures go on.
   */
  #listAll(cache: Cache, namespace: string | undefined): Promise<Expectation> {
    const byNamespace = this.#series.get(cache) ?? new Map<string | undefined, Series>();
    const series = byNamespace.get(namespace) ?? { rested: Promise.resolve(), count: 0 };
    this.#series.set(cache, byNamespace.set(namespace, series));
    if (series.next) return series.next;

    const list = series.rested.then(() => {
      // A write that fails from now on may be too late for this list.
      series.next = undefined;
      return read(cache, { namespace, name: undefined }, this.#signal);
    });
    const rest = async (): Promise<void> => {
      await list.catch(() => undefined);
      const pauseMs = exponentialBackoff(++series.count, 1000, 15_000);
      await sleep(cache.cluster.clock, pauseMs, this.#signal).catch(() => undefined);
      if (!series.next) byNamespace.delete(namespace);
    };
    series.next = list;
    series.rested = rest();
    return list;
  }
}

/** Reads with the cache's own query, and so within its rights. */
async function read(
  cache: Cache,
  { namespace, name }: Pick<Write, 'namespace' | 'name'>,
  signal: AbortSignal,
): Promise<Expectation> {
  const { resource, labelSelector, fieldSelector } = cache.query;
  const byName = name === undefined ? '' : fieldSelectorText({ 'metadata.name': name });
  const collection = toCollection(resource, {
    namespace,
    labelSelector,
    fieldSelector: [fieldSelector, byName].filter(Boolean).join(','),
    metadataOnly: true,
  });
  const objects: ObjectMeta[] = [];
  const resourceVersion = await readList(cache.cluster.client, collection, { pageSize: PAGE_SIZE, signal }, (item) => {
    const { name, resourceVersion } = item.metadata as ObjectMeta;
    objects.push({ name, namespace, resourceVersion });
  });
  return expectList(cache, {
    namespace,
    resourceVersion,
    objects,
    covers: (other) => other.name === (name ?? other.name),
  });
}
