// Holds an object back until the caches show what its last reconcile wrote. Otherwise the next one would not find the
// child that it has just made, and would make another.
import type { CacheHandle } from '../caches/cache/index.js';
import { abortable, Scope, sleep } from '../base/cancellation/index.js';
import type { Write } from '../client/cluster/index.js';
import { ApiError, KubeError, messageOf, type Status } from '../base/errors/index.js';
import {
  expectWrite,
  type InformerCache,
  type SharedCache,
  type Expectation,
  type SharedInformerFactory,
} from '../caches/informer/index.js';
import { resourceName, type KubeObject } from '../objects/resources/index.js';
import { exponentialBackoff, formatDuration, jitter } from '../base/time/index.js';
import type { ControllerLog } from './log.js';
import { ServerState } from './server-state.js';

/** A watch takes milliseconds. After this long the cache is stale, or the server has lost the write. */
const PATIENCE_MS = 30_000;

type Cache = SharedCache<unknown>;

/** The parts of a run that this needs. */
interface Parts {
  readonly informers: SharedInformerFactory;
  readonly signal: AbortSignal;
  /** The controller's sources, and what its reconciles `read`. */
  readonly cachesInUse: () => readonly CacheHandle<unknown>[];
  readonly reporter: ControllerLog;
}

/**
 * Finds out when the caches show what a reconcile wrote. It waits for those that the controller uses for as long as it
 * takes. A reconcile may look into any other of the factory too, so it also waits for those, but only while they work.
 */
export class OwnWrites {
  readonly #parts: Parts;
  readonly #serverState: ServerState;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#serverState = new ServerState(parts.signal);
  }

  /** Resolves when the caches show `writes`, or the controller stops. Never rejects. */
  async cached(writes: readonly Write[], key: string): Promise<void> {
    await Promise.allSettled(writes.map((write) => this.#cached(write, key)));
  }

  async #cached(write: Write, key: string): Promise<void> {
    const { informers, signal, reporter } = this.#parts;
    const { clock, random } = informers.cluster;
    const cachesToAwait = (): Cache[] =>
      [...new Set([...informers.running, ...this.#cachesInUse()])].filter((cache) => this.#counts(cache, write));
    if (cachesToAwait().length === 0) return;
    let answer: KubeObject | Status | undefined;
    try {
      answer = await abortable(write.answer, signal);
    } catch (error) {
      if (error instanceof ApiError && error.statusCode < 500) return;
    }
    if (answer && !isTelling(answer)) answer = undefined;

    for (let failures = 1; !signal.aborted; failures++) {
      try {
        const waits = cachesToAwait().map((cache) =>
          this.#shownBy(cache, write, answer).catch((error: unknown) => {
            if (this.#cachesInUse().has(cache)) throw error;
          }),
        );
        await Promise.all(waits);
        return;
      } catch (cause) {
        signal.throwIfAborted();
        const message = `${key} is not reconciled until the cache of ${resourceName(write.resource)} shows what its last reconcile wrote`;
        reporter.error(new KubeError('NOT_SYNCED', `${message}: ${messageOf(cause)}`, { cause, key }));
      }
      // The server may have gone back to before the write, so from now on it is asked.
      answer = undefined;
      await sleep(clock, jitter(exponentialBackoff(failures, 250, 15_000), 1, random), signal);
    }
  }

  /** Whether `cache` has to show `write`. That can change meanwhile: a namespace leaves, or a cache goes stale. */
  #counts(cache: Cache, { resource, namespace }: Write): boolean {
    const { group, plural } = cache.query.resource;
    if (group !== resource.group || plural !== resource.plural) return false;
    const partition = cache.partition(namespace);
    if (!cache.synced || !partition?.synced) return false;
    return (
      partition.state === 'live' ||
      (partition.state === 'stale' && this.#isHere(cache) && this.#cachesInUse().has(cache))
    );
  }

  /** Another address may lead to another cluster, or by another way to this one. */
  #isHere(cache: Cache): boolean {
    return cache.cluster.server === this.#parts.informers.cluster.server;
  }

  /** The informers' caches on which the controller stands, however indirectly, and whichever factory has made them. */
  #cachesInUse(): Set<Cache> {
    const found = new Set<Cache>();
    const reached = new Set(this.#parts.cachesInUse().map(({ cache }) => cache));
    for (const cache of reached) {
      const { shares } = cache as Partial<InformerCache<unknown>>;
      if (!shares) for (const input of cache.inputs) reached.add(input);
      // Of a set that has this cluster, the others cannot be concerned.
      const here = shares?.find((share) => this.#isHere(share));
      for (const share of here ? [here] : (shares ?? [])) found.add(share);
    }
    return found;
  }

  async #shownBy(cache: Cache, write: Write, answer: KubeObject | Status | undefined): Promise<void> {
    let expectation: Expectation | undefined = answer && this.#isHere(cache) ? expectWrite(cache, answer) : undefined;
    if (expectation?.()) return;
    using scope = new Scope(this.#parts.signal);
    let check = (): void => undefined;
    const over = new Promise<void>((resolve) => {
      check = () => {
        if (expectation?.() || !this.#counts(cache, write)) resolve();
      };
    });
    scope.defer(cache.subscribe({ onChanges: check, onStatus: check }));
    const name = write.name ?? (answer as Partial<KubeObject> | undefined)?.metadata?.name;
    expectation ??= await scope.race(this.#serverState.expect(cache, { ...write, name }));
    scope.deadline(cache.cluster.clock, PATIENCE_MS, () => {
      const { state, lastError } = cache.status;
      const problem = `it is ${state}, and still behind after ${formatDuration(PATIENCE_MS)}`;
      return new KubeError('TIMEOUT', problem, { cause: lastError });
    });
    check();
    await scope.race(over);
  }
}

/** Whether an answer says what to look for in a cache. That to an eviction, for one, does not. */
function isTelling(answer: KubeObject | Status): boolean {
  const { details, metadata } = answer as Partial<Status & Pick<KubeObject, 'metadata'>>;
  return Boolean(answer.kind === 'Status' ? details?.uid : metadata?.resourceVersion);
}
