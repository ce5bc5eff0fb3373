import { PAGE_SIZE, readList, toCollection, type Write } from '../cluster/index.js';
import { ApiError, KubeError, messageOf, type Status } from '../errors/index.js';
import { expectWrite, type SharedCache, type SharedInformerFactory } from '../informer/index.js';
import { compareVersions, resourceName, type KubeObject, type ObjectMeta } from '../resources/index.js';
import { fieldSelectorText } from '../selectors/index.js';
import { abortable, Scope, sleep } from '../cancellation/index.js';
import { exponentialBackoff, formatDuration, jitter } from '../time/index.js';

/** A watch takes milliseconds. After this long the cache is stale, or the server has lost the write. */
const PATIENCE_MS = 30_000;

type Cache = SharedCache<unknown>;

/** Finds out when the caches show what a reconcile wrote. */
export class OwnWrites {
  readonly #informers: SharedInformerFactory;
  readonly #signal: AbortSignal;
  readonly #onError: (error: KubeError) => void;

  constructor(informers: SharedInformerFactory, signal: AbortSignal, onError: (error: KubeError) => void) {
    this.#informers = informers;
    this.#signal = signal;
    this.#onError = onError;
  }

  /** Resolves when every synced cache of the factory shows `writes`, or the controller stops. Never rejects. */
  async cached(writes: readonly Write[], key: string): Promise<void> {
    await Promise.allSettled(writes.map((write) => this.#cached(write, key)));
  }

  async #cached(write: Write, key: string): Promise<void> {
    const { clock, random } = this.#informers.cluster;
    if (this.#cachesFor(write).length === 0) return;
    let answer: KubeObject | Status | undefined;
    try {
      answer = await abortable(write.answer, this.#signal);
    } catch (error) {
      if (error instanceof ApiError && error.statusCode < 500) return;
    }
    if (answer && !isTelling(answer)) answer = undefined;

    for (let failures = 1; !this.#signal.aborted; failures++) {
      try {
        await Promise.all(this.#cachesFor(write).map((cache) => this.#shownBy(cache, write, answer)));
        return;
      } catch (cause) {
        this.#signal.throwIfAborted();
        const message = `${key} is not reconciled until the cache of ${resourceName(write.resource)} shows what its last reconcile wrote`;
        this.#onError(new KubeError('NOT_SYNCED', `${message}: ${messageOf(cause)}`, { cause, key }));
      }
      // The server may have gone back to before the write, so from now on it is asked.
      answer = undefined;
      await sleep(clock, jitter(exponentialBackoff(failures, 250, 15_000), 1, random), this.#signal);
    }
  }

  #cachesFor({ resource, namespace = '' }: Write): Cache[] {
    return this.#informers
      .cachesOf(resource)
      .filter(({ synced, query }) => synced && (query.namespaces?.includes(namespace) ?? true));
  }

  async #shownBy(cache: Cache, write: Write, answer: KubeObject | Status | undefined): Promise<void> {
    let expectation: { isMet(): boolean } | undefined = answer && expectWrite(cache, answer);
    if (expectation?.isMet()) return;
    using scope = new Scope(this.#signal);
    let check = (): void => undefined;
    scope.defer(cache.subscribe({ onChanges: () => check(), onStatus: () => check(), onError: () => undefined }));
    expectation ??= await expectServerState(cache, write, scope.signal);
    scope.deadline(cache.cluster.clock, PATIENCE_MS, () => {
      const { state, lastError } = cache.status;
      const problem = `it is ${state}, and still behind after ${formatDuration(PATIENCE_MS)}`;
      return new KubeError('TIMEOUT', problem, { cause: lastError });
    });
    const met = new Promise<void>((resolve) => {
      check = () => {
        if (expectation.isMet()) resolve();
      };
      check();
    });
    await abortable(met, scope.signal);
  }
}

/** Whether an answer says what to look for in a cache. That to an eviction, for one, does not. */
function isTelling(answer: KubeObject | Status): boolean {
  const { details, metadata } = answer as Partial<Status & Pick<KubeObject, 'metadata'>>;
  return Boolean(answer.kind === 'Status' ? details?.uid : metadata?.resourceVersion);
}

/**
 * A write without an answer may have happened or not. This reads what it could have touched, with the cache's own
 * query and so within its rights, and expects that much of the cache.
 */
async function expectServerState(
  cache: Cache,
  { namespace, name }: Write,
  signal: AbortSignal,
): Promise<{ isMet(): boolean }> {
  const { resource, labelSelector, fieldSelector } = cache.query;
  const byName = name === undefined ? '' : fieldSelectorText({ 'metadata.name': name });
  const collection = toCollection(resource, {
    namespace,
    labelSelector,
    fieldSelector: [fieldSelector, byName].filter(Boolean).join(','),
    metadataOnly: true,
  });
  let awaited: Pick<ObjectMeta, 'name' | 'resourceVersion'>[] = [];
  const listVersion = await readList(cache.cluster.client, collection, { pageSize: PAGE_SIZE, signal }, (item) => {
    const { name, resourceVersion } = item.metadata as ObjectMeta;
    awaited.push({ name, resourceVersion });
  });
  const gone = awaited.length === 0 ? name : undefined;

  const isReached = (version: string | undefined): boolean => compareVersions(cache.position(namespace), version) >= 0;
  const cached = (name: string): ObjectMeta | undefined => cache.entry({ name, namespace })?.identity;
  return {
    isMet() {
      if (gone !== undefined) return !cached(gone) || isReached(listVersion);
      awaited = awaited.filter(
        ({ name, resourceVersion }) => !isReached(resourceVersion) && cached(name)?.resourceVersion !== resourceVersion,
      );
      return awaited.length === 0;
    },
  };
}
