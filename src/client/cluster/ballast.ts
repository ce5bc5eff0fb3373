// Garbage that is made on purpose, to keep the cost of a very large list in proportion to its size.
//
// The buffers of a response are freed by the next garbage collection. Decoding allocates so little that, on Node 24,
// 64 MB of dead buffers pile up before a minor collection is due. V8 answers that with a major one, which walks the
// whole cache. With as many bytes of short-lived arrays, the minor collection comes first. For an uncompressed list of
// 200,000 pods, that halves the CPU time. A compressed one neither gains nor loses.

/** Until a response is this large, its cache is small enough for a major collection to be cheap. */
const NEEDED_FROM_BYTES = 128 * 2 ** 20;
/** V8 keeps an array of up to 128 KB with the other young objects. */
const ARRAY = { length: 4096, bytes: 4096 * 8 };

/** The ballast of one response. */
export class Ballast {
  #bytesRead = 0;
  /** Held, or the compiler could leave the allocation out. */
  latest: unknown;

  /** Notes that so many more bytes have been read. */
  add(bytes: number): void {
    this.#bytesRead += bytes;
    if (this.#bytesRead < NEEDED_FROM_BYTES) return;
    for (let made = 0; made < bytes; made += ARRAY.bytes) this.latest = new Array(ARRAY.length);
  }
}
