import { abortable } from '../../cancellation/index.js';
import type { Clock } from '../../time/index.js';
import type { Credential, CredentialSource } from './credential.js';

interface Fetch {
  readonly result: Promise<Credential>;
  readonly controller: AbortController;
  waiters: number;
}

/** Keeps a credential until it is stale or rejected. However many wait for the next one, it is fetched once. */
export class CredentialCache {
  readonly #source: CredentialSource;
  readonly #clock: Clock;
  #last: Credential | undefined;
  #staleAt = -Infinity;
  #fetch: Fetch | undefined;

  constructor(source: CredentialSource, clock: Clock) {
    this.#source = source;
    this.#clock = clock;
  }

  /** The credential to use now. */
  async get(signal?: AbortSignal): Promise<Credential> {
    signal?.throwIfAborted();
    // Expiry goes by the wall clock, which runs on while a laptop sleeps.
    if (this.#last && this.#clock.date().getTime() < this.#staleAt) return this.#last;

    const fetch = (this.#fetch ??= this.#start());
    fetch.waiters++;
    try {
      return await abortable(fetch.result, signal);
    } finally {
      // A plugin that nobody waits for any more must not keep the process alive.
      if (--fetch.waiters === 0) this.#end(fetch);
    }
  }

  /** Has the next `get` fetch anew, unless `rejected` has been replaced already. */
  invalidate(rejected: Credential): void {
    if (rejected === this.#last) this.#staleAt = -Infinity;
  }

  #start(): Fetch {
    const controller = new AbortController();
    const result = this.#source(controller.signal, this.#last).then((credential) => {
      controller.signal.throwIfAborted();
      this.#staleAt = credential.staleAt ?? Infinity;
      return (this.#last = credential);
    });
    return { result, controller, waiters: 0 };
  }

  #end(fetch: Fetch): void {
    this.#fetch = undefined;
    fetch.controller.abort();
  }
}
