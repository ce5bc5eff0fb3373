import { createHash } from 'node:crypto';

/** A seeded source of choices. The seed fixes the choices, but not how they interleave with the server. */
export class Choices {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** A whole number from 0 to `limit - 1`. */
  below(limit: number): number {
    return createHash('sha1').update(`${this.#seed}/${this.#drawn++}`).digest().readUInt32BE() % limit;
  }

  /** One of `items`. */
  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }
}
