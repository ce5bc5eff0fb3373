/** Tells whether a stretch of one frame has the same bytes as a stretch of the frame before. */
export class Comparison {
  #view: DataView = new DataView(new ArrayBuffer(0));
  #last = this.#view;
  /** With the last frame moved by `#shift`, the two agree from `#sameFrom` up to `#sameUntil`. */
  #shift = 0;
  #sameFrom = 0;
  #sameUntil = -1;

  /** Goes on to another frame. */
  next(bytes: Buffer): void {
    this.#last = this.#view;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#sameUntil = -1;
  }

  /** Whether the `length` bytes at `start` were at `lastStart`. One scan serves every part up to the next difference. */
  matches(start: number, lastStart: number, length: number): boolean {
    const shift = lastStart - start;
    if (shift !== this.#shift || start < this.#sameFrom || start > this.#sameUntil) this.#scan(start, shift);
    return start + length <= this.#sameUntil;
  }

  #scan(start: number, shift: number): void {
    const view = this.#view;
    const last = this.#last;
    const end = Math.min(view.byteLength, last.byteLength - shift);
    let at = start;
    while (at + 4 <= end && view.getInt32(at, true) === last.getInt32(at + shift, true)) at += 4;
    while (at < end && view.getUint8(at) === last.getUint8(at + shift)) at++;
    this.#shift = shift;
    this.#sameFrom = start;
    this.#sameUntil = at;
  }
}
