import { abortable, Scope } from '../../../base/cancellation/index.js';
import { KubeError } from '../../../base/errors/index.js';
import { formatDuration, type Clock } from '../../../base/time/index.js';
import type { Credential, CredentialSource } from './credential.js';

/** Long enough for a person to log in through a browser. */
const DEADLINE_MS = 180_000;

interface Fetch {
  readonly result: Promise<Credential>;
  readonly controller: AbortController;
  readonly deadline: number;
  waiters: number;
}

/**
 * Keeps a credential until it is stale or rejected. However many wait for the next one, it is fetched once.
 * A fetch goes on when its callers give up: a plugin that is slower than their patience would otherwise never finish.
 */
export class CredentialCache {
  readonly #source: CredentialSource;
  readonly #clock: Clock;
  readonly #sourceName: string;
  #last: Credential | undefined;
  #staleAt = -Infinity;
  #fetch: Fetch | undefined;
  #closed = false;

  /** `sourceName` is what a message calls the source. */
  constructor(source: CredentialSource, clock: Clock, sourceName = 'reading the credentials') {
    this.#source = source;
    this.#clock = clock;
    this.#sourceName = sourceName;
  }

  /** The credential, if none needs to be fetched. Expiry goes by the wall clock, which runs on while a laptop sleeps. */
  get current(): Credential | undefined {
    return this.#staleAt === Infinity || this.#clock.date().getTime() < this.#staleAt ? this.#last : undefined;
  }

  /** The credential to use now. */
  async get(signal?: AbortSignal): Promise<Credential> {
    signal?.throwIfAborted();
    const { current } = this;
    if (current) return current;

    if (this.#fetch && this.#fetch.deadline <= this.#clock.now()) this.#timeOut(this.#fetch);
    const fetch = (this.#fetch ??= this.#start());
    // The timer is the caller's, so that a fetch which nobody waits for does not keep the process alive.
    using waiting = new Scope(signal);
    waiting.defer(this.#clock.after(fetch.deadline - this.#clock.now(), () => this.#timeOut(fetch)));
    fetch.waiters++;
    try {
      return await abortable(fetch.result, waiting.signal);
    } finally {
      fetch.waiters--;
      if (this.#closed) this.close();
    }
  }

  /** Has the next `get` fetch anew, unless `rejected` has been replaced already. */
  invalidate(rejected: Credential): void {
    if (rejected === this.#last) this.#staleAt = -Infinity;
  }

  /** From now on, a fetch ends with its last caller. A `KubeConfig` that was made from the cluster may still call. */
  close(): void {
    this.#closed = true;
    if (this.#fetch?.waiters === 0) this.#end(this.#fetch);
  }

  #start(): Fetch {
    const controller = new AbortController();
    const result = abortable(this.#source(controller.signal, this.#last), controller.signal)
      .then((credential) => {
        this.#staleAt = credential.staleAt ?? Infinity;
        return (this.#last = credential);
      })
      .finally(() => this.#end(fetch));
    const fetch: Fetch = { result, controller, deadline: this.#clock.now() + DEADLINE_MS, waiters: 0 };
    return fetch;
  }

  #timeOut(fetch: Fetch): void {
    const problem = `${this.#sourceName} did not finish within ${formatDuration(DEADLINE_MS)}`;
    this.#end(fetch, new KubeError('CREDENTIALS', `${problem}. If it waits for a login, log in first`));
  }

  #end(fetch: Fetch, reason?: KubeError): void {
    if (this.#fetch === fetch) this.#fetch = undefined;
    fetch.controller.abort(reason);
  }
}
