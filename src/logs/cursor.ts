/**
 * How far a log has been read. A log has no offsets, so the place is found again in the next answer, by timestamps.
 *
 * Several lines can have the same timestamp, and those of standard output and standard error need not be in order. So
 * the place is the first line with the newest timestamp, and the number of lines from there on.
 */
export class Cursor {
  /** The newest timestamp so far. */
  newest: bigint | undefined;
  /** The oldest timestamp from that line on. An answer must reach back this far. */
  oldest = 0n;
  #count = 0;
  #leftToPass = 0;

  /** Whether the lines that come are still ones that have been read. */
  get isSeeking(): boolean {
    return this.#leftToPass > 0;
  }

  /** Expects the log to come again, from some earlier line. */
  rewind(): void {
    this.#leftToPass = this.#count;
  }

  /** Passes over a line while seeking. Returns false if the line lies beyond the place, which the log then lacks. */
  pass(at: bigint): boolean {
    if (at > (this.newest ?? at)) return false;
    if (at === this.newest || this.#leftToPass < this.#count) this.#leftToPass--;
    return true;
  }

  /** Notes a new line. */
  advance(at: bigint): void {
    if (this.newest === undefined || at > this.newest) [this.newest, this.oldest, this.#count] = [at, at, 0];
    if (at < this.oldest) this.oldest = at;
    this.#count++;
    this.#leftToPass = 0;
  }
}
