import type { Output } from './output.js';

/** Says when the output may be behind the cluster, and when it is current again. */
export class TroubleLog {
  readonly #err: Output;
  #reported: string | undefined;

  constructor(err: Output) {
    this.#err = err;
  }

  /** An attempt to watch has failed. One that fails as the last did is not news. */
  failed({ message }: Error): void {
    if (message !== this.#reported) this.#err.warning(`${message.replace(/\.$/, '')}. Retrying.`);
    this.#reported = message;
  }

  /** All is well. That is news only after a failure. */
  recovered(): void {
    if (this.#reported !== undefined) this.#err.line(['green', 'Connected, and up to date.']);
    this.#reported = undefined;
  }
}
