// What the Reflectors of one cluster find out about it, and about the proxies on the way. They share it, so that a
// thousand of them ask the server no more often than one, and only the first has to wait for a lesson.
import { abortable } from '../cancellation/index.js';
import type { Cluster } from '../cluster/index.js';
import type { Clock } from '../time/index.js';

interface Asked {
  readonly at: number;
  readonly answer: Promise<unknown>;
  /** Ends the request, when the Reflector that made it stops. */
  readonly signal: AbortSignal;
}

/** What is known of one cluster. */
export class Findings {
  readonly #clock: Clock;
  readonly #asked = new Map<string, Asked>();
  /** A streaming list has stalled, as it does behind a proxy that drops bookmarks. */
  streamingListsStall = false;
  /** A proxy sends the headers of a watch only with its first event. */
  headersAreHeld = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** The answer to a question. `ask`, which must heed `signal`, is called unless somebody has asked within `maxAgeMs`. */
  async share<T>(question: string, maxAgeMs: number, signal: AbortSignal, ask: () => Promise<T>): Promise<T> {
    for (;;) {
      let asked = this.#asked.get(question);
      if (!asked || this.#clock.now() - asked.at >= maxAgeMs) {
        const mine = (asked = { at: this.#clock.now(), answer: ask(), signal });
        this.#asked.set(question, mine);
        mine.answer.catch(() => this.#asked.get(question) === mine && this.#asked.delete(question));
      }
      try {
        return (await abortable(asked.answer, signal)) as T;
      } catch (error) {
        // Where only the one who asked has stopped, the question is still open.
        if (signal.aborted || error !== asked.signal.reason) throw error;
      }
    }
  }
}

const findings = new WeakMap<Cluster, Findings>();

/** The findings about `cluster`. */
export function findingsOf(cluster: Cluster): Findings {
  const known = findings.get(cluster) ?? new Findings(cluster.clock);
  findings.set(cluster, known);
  return known;
}
