import { LRUCache } from 'lru-cache';
import type { Clock } from '../time/index.js';
import { abortable } from './signals.js';

interface Asked {
  readonly at: number;
  readonly answer: Promise<unknown>;
  /** Ends the request, when whoever made it gives up. */
  readonly signal: AbortSignal;
}

/** Lets all who have the same question share one request, while it is in flight and for a while after. */
export class SharedAnswers {
  readonly #clock: Clock;
  /** Made on first use, since it sets its room aside at once, and most of these are never asked anything. */
  #asked: LRUCache<string, Asked> | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /**
   * The answer to a question. `ask`, which must heed `signal`, is called unless somebody has asked within `maxAgeMs`.
   * A failure is shared by those who wait for it, and then forgotten.
   */
  async get<T>(question: string, maxAgeMs: number, signal: AbortSignal, ask: () => Promise<T>): Promise<T> {
    const all = (this.#asked ??= new LRUCache<string, Asked>({ max: 1000 }));
    for (;;) {
      let asked = all.get(question);
      if (!asked || this.#clock.now() - asked.at >= maxAgeMs) {
        const mine = (asked = { at: this.#clock.now(), answer: ask(), signal });
        all.set(question, mine);
        mine.answer.catch(() => all.peek(question) === mine && all.delete(question));
      }
      try {
        return (await abortable(asked.answer, signal)) as T;
      } catch (error) {
        // Where only the one who asked has given up, the question is still open.
        if (signal.aborted || error !== asked.signal.reason) throw error;
      }
    }
  }
}
