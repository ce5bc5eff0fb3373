// Holds an object back until the caches show what its last reconcile wrote. Otherwise the next one would not find the
// child that it has just made, and would make another.
import { isDeepStrictEqual } from 'node:util';
import type { CacheHandle } from '../cache/index.js';
import { abortable, Scope, sleep } from '../cancellation/index.js';
import type { Write } from '../cluster/index.js';
import { ApiError, KubeError, messageOf, type Status } from '../errors/index.js';
import { expectWrite, type Informer, type SharedCache, type SharedInformerFactory } from '../informer/index.js';
import type { CacheStatus } from '../reflector/index.js';
import { resourceName, type KubeObject } from '../resources/index.js';
import { exponentialBackoff, formatDuration, jitter } from '../time/index.js';
import type { Reporter } from './log.js';
import { ServerState, type Expectation } from './server-state.js';

/** A watch takes milliseconds. After this long the cache is stale, or the server has lost the write. */
const PATIENCE_MS = 30_000;

type Cache = SharedCache<unknown>;

/** The parts of a run that this needs. */
interface Parts {
  readonly informers: SharedInformerFactory;
  readonly signal: AbortSignal;
  /** The controller's sources, and what its reconciles `read`. */
  readonly cachesInUse: () => readonly CacheHandle<unknown>[];
  readonly reporter: Reporter;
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
      informers.cachesOf(write.resource).filter((cache) => this.#counts(cache, write));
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
            if (this.#isInUse(cache)) throw error;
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
  #counts(cache: Cache, { namespace }: Write): boolean {
    const partition = cache.partition(namespace);
    return cache.synced && partition?.synced === true && (partition.state === 'live' || this.#isInUse(cache));
  }

  /** An informer is known by its query, since that of a `ClusterSet` stands on this cluster's cache without being it. */
  #isInUse(cache: Cache): boolean {
    const standsOnIt = (used: CacheHandle<unknown> | Informer<unknown>): boolean =>
      'shared' in used ? isDeepStrictEqual(used.shared.query, cache.query) : isDerivedFrom(used.status, cache);
    return this.#parts.cachesInUse().some(standsOnIt);
  }

  async #shownBy(cache: Cache, write: Write, answer: KubeObject | Status | undefined): Promise<void> {
    let expectation: Expectation | undefined = answer && expectWrite(cache, answer);
    if (expectation?.isMet()) return;
    using scope = new Scope(this.#parts.signal);
    let check = (): void => undefined;
    const over = new Promise<void>((resolve) => {
      check = () => {
        if (expectation?.isMet() || !this.#counts(cache, write)) resolve();
      };
    });
    scope.defer(cache.subscribe({ onChanges: check, onStatus: check, onError: () => undefined }));
    expectation ??= await abortable(this.#serverState.expect(cache, write), scope.signal);
    scope.deadline(cache.cluster.clock, PATIENCE_MS, () => {
      const { state, lastError } = cache.status;
      const problem = `it is ${state}, and still behind after ${formatDuration(PATIENCE_MS)}`;
      return new KubeError('TIMEOUT', problem, { cause: lastError });
    });
    check();
    await abortable(over, scope.signal);
  }
}

/**
 * Whether the derived cache with this status may stand on `cache`, however indirectly. A status names its inputs only by
 * their resource, so the state tells a stale cache of that resource from a live input.
 */
function isDerivedFrom({ parts = {} }: CacheStatus, cache: Cache): boolean {
  const isInput = parts[cache.description.name]?.state === cache.state;
  return isInput || Object.values(parts).some((part) => isDerivedFrom(part, cache));
}

/** Whether an answer says what to look for in a cache. That to an eviction, for one, does not. */
function isTelling(answer: KubeObject | Status): boolean {
  const { details, metadata } = answer as Partial<Status & Pick<KubeObject, 'metadata'>>;
  return Boolean(answer.kind === 'Status' ? details?.uid : metadata?.resourceVersion);
}
