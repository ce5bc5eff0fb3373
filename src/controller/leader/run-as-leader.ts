import { checkCluster, writeContext, type Cluster } from '../../client/cluster/index.js';
import { checkArgument, is, show } from '../../base/arguments/index.js';
import { hasCode, isPermanent, KubeError, messageOf } from '../../base/errors/index.js';
import { keyOf } from '../../objects/resources/index.js';
import { abortable, onAbort, Scope, sleep } from '../../base/cancellation/index.js';
import { formatDuration, jitter } from '../../base/time/index.js';
import { isAbortOf } from '../abort.js';
import { warnUnlessLogged } from '../log.js';
import { LeaseLock } from './lease-lock.js';
import { toElection, type Election, type LeaderOptions } from './options.js';
import { runTerm } from './term.js';

/**
 * Waits to hold a Lease, and runs `work` while it does. Resolves when the work has ended or `signal` has stopped it, and
 * the Lease is released. The work's writes are sent only while the Lease is held, whether or not they take its signal.
 *
 * If the Lease is not renewed in time, the work's signal aborts before another replica can take over, and the call
 * rejects with `LEADERSHIP_LOST`. It does so in time even if the work will not end, so that the process can exit.
 * With `regain`, work that does end in time is run anew once this replica holds the Lease again.
 */
export async function runAsLeader(
  cluster: Cluster,
  options: LeaderOptions,
  work: (signal: AbortSignal) => unknown,
): Promise<void> {
  checkCluster(cluster);
  const candidate = new Candidate(cluster, toElection(cluster, options));
  checkArgument('work', work, is.function);
  const outer = writeContext().term;
  using _outerLease = outer?.hold();
  using scope = new Scope(options.signal, cluster.signal, outer?.workSignal);
  const { elections } = cluster.telemetry;
  elections.add(candidate);
  try {
    for (;;) {
      const loss = await candidate.lead(await candidate.acquire(scope.signal), work, scope.signal);
      if (!loss) return;
      if (!options.regain) throw loss;
      scope.signal.throwIfAborted();
    }
  } catch (error) {
    if (!isAbortOf(scope.signal, error)) throw error;
  } finally {
    elections.delete(candidate);
    await candidate.release();
  }
}

/** One replica in one election. */
class Candidate {
  readonly name: string;
  leading = false;
  readonly #cluster: Cluster;
  readonly #election: Election;
  readonly #lock: LeaseLock;
  readonly #fields: object;
  /** Aborts with `LEADERSHIP_LOST`. Each campaign has its own. */
  #loss = new AbortController();
  #hasReachedLease = false;
  /** When the last successful claim began. The deadline counts from before the request. */
  #renewedAt = 0;
  /** Why the claims since then have failed. */
  #lastError: unknown;

  constructor(cluster: Cluster, election: Election) {
    this.name = election.name;
    this.#cluster = cluster;
    this.#election = election;
    this.#lock = new LeaseLock(cluster, election);
    this.#fields = { lease: keyOf(election), identity: election.identity };
  }

  /** Resolves to the time at which the successful claim began. */
  async acquire(signal: AbortSignal): Promise<number> {
    const { clock, random, logger } = this.#cluster;
    const { retryPeriodMs, renewDeadlineMs } = this.#election;
    logger.info(this.#fields, 'Waiting for the Lease');
    this.#loss = new AbortController();
    for (;;) {
      const claimedAt = clock.now();
      try {
        const isHeld = await this.#lock.claim(signal);
        this.#hasReachedLease = true;
        // A process that was frozen meanwhile may have lost what the answer says it holds.
        if (isHeld && clock.now() < claimedAt + renewDeadlineMs) return claimedAt;
      } catch (thrown) {
        signal.throwIfAborted();
        const error = thrown as KubeError;
        // Later refusals are sat out, as a restarting server answers 403 for a moment.
        if (!this.#hasReachedLease && (isPermanent(error) || hasCode(error, 'NOT_FOUND'))) throw error;
        logger.warn(this.#fields, error.message);
        warnUnlessLogged(this.#cluster, error, this);
      }
      // Less than a period, so that a released Lease is taken within one.
      await sleep(clock, jitter(retryPeriodMs / 2, 0.6, random), signal);
    }
  }

  /**
   * Runs the work. A clean stop aborts it, but the Lease is renewed until it has ended. If the Lease is lost, this
   * resolves to that error once the work has ended, and rejects with it if the work does not end in time.
   */
  async lead(
    claimedAt: number,
    work: (signal: AbortSignal) => unknown,
    stop: AbortSignal,
  ): Promise<KubeError | undefined> {
    stop.throwIfAborted();
    const { clock, logger } = this.#cluster;
    const { leaseDurationMs, renewDeadlineMs } = this.#election;
    const loss = this.#loss.signal;
    using term = new Scope(loss, this.#cluster.signal);
    using patience = new Scope();
    const graceMs = (leaseDurationMs - renewDeadlineMs) / 2;
    patience.defer(onAbort(loss, (reason) => patience.deadline(clock, graceMs, () => reason)));

    this.leading = true;
    term.defer(() => (this.leading = false));
    logger.info(this.#fields, 'Holding the Lease');
    this.#renewedAt = claimedAt;
    void this.#renew(term);
    const checkDeadline = (): void => {
      if (clock.now() >= this.#renewedAt + renewDeadlineMs) this.#expire();
    };
    const tenure = { lease: keyOf(this.#election), signal: term.signal, checkDeadline };
    try {
      await abortable(runTerm(tenure, stop, work), patience.signal);
    } catch (error) {
      if (!loss.aborted || patience.signal.aborted) throw error;
    }
    return loss.reason as KubeError | undefined;
  }

  /** A Lease that was lost is left to expire: its work may still be running, and the server is likely out of reach. */
  async release(): Promise<void> {
    if (this.#loss.signal.aborted || this.#cluster.signal.aborted) return;
    await this.#lock.release().catch((error: unknown) => {
      this.#cluster.logger.warn(this.#fields, `The Lease is left to expire. ${messageOf(error)}`);
    });
  }

  async #renew(term: Scope): Promise<void> {
    const { clock, logger } = this.#cluster;
    const { retryPeriodMs, renewDeadlineMs } = this.#election;
    this.#lastError = undefined;
    // The deadline has a timer of its own, which no request can hold up.
    const armDeadline = (): (() => void) =>
      clock.after(this.#renewedAt + renewDeadlineMs - clock.now(), () => this.#expire());
    let disarm = armDeadline();
    term.defer(() => disarm());

    for (let triedAt = this.#renewedAt; ;) {
      try {
        await sleep(clock, triedAt + retryPeriodMs - clock.now(), term.signal);
        triedAt = clock.now();
        const isHeld = await this.#lock.claim(term.signal);
        term.signal.throwIfAborted();
        if (!isHeld) {
          this.#lose(`${show(this.#lock.holder)} holds it`);
          return;
        }
        disarm();
        this.#renewedAt = triedAt;
        this.#lastError = undefined;
        disarm = armDeadline();
      } catch (error) {
        if (term.signal.aborted) return;
        this.#lastError = error;
        logger.warn(this.#fields, messageOf(error));
      }
    }
  }

  #expire(): void {
    this.#lose(`it was not renewed for ${formatDuration(this.#election.renewDeadlineMs)}`, this.#lastError);
  }

  #lose(why: string, cause?: unknown): void {
    const detail = cause === undefined ? '' : `. ${messageOf(cause)}`;
    const error = new KubeError('LEADERSHIP_LOST', `Lost the Lease ${keyOf(this.#election)}: ${why}${detail}`, {
      cause,
    });
    this.#loss.abort(error);
    this.#cluster.logger.error(this.#fields, error.message);
  }
}
