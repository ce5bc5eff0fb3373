// `--request-timeout`. Scripts pass it so that a server that does not answer fails them quickly.
import { Scope } from '../base/cancellation/index.js';
import type { Cluster } from '../client/cluster/index.js';
import { KubeError } from '../base/errors/index.js';
import { formatDuration, Watchdog } from '../base/time/index.js';

/** The lifetime of a subcommand's work, which ends early if the server falls silent before `answered()`. */
export class FirstAnswer extends Scope {
  readonly #watchdog: Watchdog | undefined;

  /** Without `withinMs`, or with 0, the server may take its time. */
  constructor(cluster: Cluster, withinMs: number | undefined, signal: AbortSignal) {
    super(signal);
    if (!withinMs) return;
    const silence = `The server has not answered within ${formatDuration(withinMs)} (--request-timeout)`;
    this.#watchdog = new Watchdog(cluster.clock, withinMs, () => this.abort(new KubeError('TIMEOUT', silence)));
    cluster.telemetry.on('response', (_method, statusCode) => {
      if (statusCode !== undefined) this.#watchdog?.feed();
    });
    this.defer(() => this.answered());
  }

  /** The objects have been read. From here on a watch is quiet for long, and reconnects by itself. */
  answered(): void {
    this.#watchdog?.[Symbol.dispose]();
  }
}
