import { versionIn } from '../../client/cluster/index.js';
import { hasCode, isPermanent, KubeError } from '../../base/errors/index.js';
import { compareVersions } from '../../objects/resources/index.js';
import type { Identity } from '../store/index.js';
import type { Probe, Prober } from './probe.js';

/** What a cache held at one time. If it held any write that the server has lost, then also that of its newest object. */
export interface Holding {
  readonly position: string;
  readonly witness: Identity | undefined;
}

/** Where the server stands, beside a cache. */
export interface Standing {
  readonly hasRewound: boolean;
  /** Its latest version, if it said. */
  readonly version: string | undefined;
}

/**
 * Finds out whether the server has lost history that the cache holds, as after etcd is restored from a snapshot. A watch
 * cannot tell: the server accepts a version that it has not reached, and carries on from there once new writes pass it.
 */
export class RewindCheck {
  readonly #prober: Prober;
  /** Kept until there is a verdict on it, since later events may come from the server that went back. */
  #unverified: Holding | undefined;

  constructor(prober: Prober) {
    this.#prober = prober;
  }

  /** Whether an earlier check is still without a verdict. */
  get isPending(): boolean {
    return this.#unverified !== undefined;
  }

  /** A list has replaced all that the cache held. */
  forget(): void {
    this.#unverified = undefined;
  }

  /**
   * One probe of the witness answers two questions. Is the server behind the position? And, in case it has caught
   * up since, does it know the witness? A check that fails finds no rewind, and stays pending if a retry can help.
   * But one that gets no answer throws: a server that cannot read has no changes to send either.
   */
  async run(current: Holding, signal: AbortSignal): Promise<Standing> {
    const holding = (this.#unverified ??= current);
    let now: Probe | undefined;
    try {
      now = await this.#prober.probe(holding.witness, signal);
      const isBehind = compareVersions(now.version, current.position) < 0;
      const hasRewound = isBehind || (await this.#hasLost(holding, now, signal));
      if (!hasRewound) this.forget();
      return { hasRewound, version: now.version };
    } catch (error) {
      signal.throwIfAborted();
      if (hasCode(error, 'STALLED')) throw error;
      if (hasCode(error, 'EXPIRED') || (error instanceof KubeError && isPermanent(error))) this.forget();
      return { hasRewound: false, version: now?.version };
    }
  }

  async #hasLost(holding: Holding, now: Probe, signal: AbortSignal): Promise<boolean> {
    const { position, witness } = holding;
    // A server that ignores the field selector answers with some other object.
    if (!witness || (now.found && now.found.name !== witness.name)) return false;
    const isWitness = ({ found }: Probe): boolean =>
      found?.uid === witness.uid && found?.resourceVersion === witness.resourceVersion;
    if (isWitness(now)) return false;
    if (now.version === position || compareVersions(versionIn(now.found), position) <= 0) return true;
    // The witness has changed or gone since, as it may. What counts is what it was at our position.
    const then = await this.#prober.probe(witness, signal, position);
    return then.version === position && !isWitness(then);
  }
}
