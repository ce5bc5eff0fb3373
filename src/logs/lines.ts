/** A line as the kubelet sends it. */
export interface StampedLine {
  /** `time` in nanoseconds. */
  readonly at: bigint;
  readonly time: string;
  readonly text: string;
  readonly isPartial: boolean;
}

type Stamp = Pick<StampedLine, 'at' | 'time'>;

/** A longer line comes in pieces of this size. */
const LONGEST_LINE_BYTES = 1024 * 1024;
/** The zone is the node's. */
const STAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d) /;
/** Enough for a timestamp and the space after it. */
export const STAMP_BYTES = 36;
const [LINE_FEED, RETURN] = [0x0a, 0x0d];

/** Whole milliseconds, in the unit of a line's `at`. */
export const toNanoseconds = (ms: number): bigint => BigInt(ms) * 1_000_000n;
/** A line's `at`, cut down to the millisecond. */
export const toMilliseconds = (nanoseconds: bigint): number => Number(nanoseconds / 1_000_000n);

/** The timestamp that `text` starts with. */
export function stampOf(text: string): Stamp | undefined {
  const [whole, seconds = '', fraction = '', zone = ''] = STAMP.exec(text) ?? [];
  const ms = Date.parse(seconds + zone);
  if (!whole || Number.isNaN(ms)) return undefined;
  return { time: whole.trimEnd(), at: toNanoseconds(ms) + BigInt(fraction.padEnd(9, '0')) };
}

/**
 * Cuts one answer into lines. The cuts do not depend on how the bytes arrive, so a second answer has the same pieces.
 *
 * Text without a timestamp is not a line. At the start it is the rest of a long line that `sinceTime` has cut through.
 * At the end it is an error, which the kubelet writes into an answer that has begun as a success.
 */
export class LineSplitter {
  #held: Buffer = Buffer.alloc(0);
  /** Set within a line whose first pieces have been handed out. */
  #unfinished: { readonly stamp: Stamp | undefined } | undefined;

  /** The lines that this chunk completes. */
  push(chunk: Buffer): StampedLine[] {
    const lines: StampedLine[] = [];
    let bytes = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    for (;;) {
      const { stamp, start } = this.#beginningOf(bytes);
      const lineFeed = bytes.indexOf(LINE_FEED, start);
      const isPartial = (lineFeed < 0 ? bytes.length : lineFeed) - start > LONGEST_LINE_BYTES;
      if (lineFeed < 0 && !isPartial) break;
      const end = isPartial ? characterStart(bytes, start + LONGEST_LINE_BYTES) : lineFeed;
      const textEnd = !isPartial && bytes[end - 1] === RETURN ? end - 1 : end;
      if (stamp)
        lines.push({ at: stamp.at, time: stamp.time, text: bytes.toString('utf8', start, textEnd), isPartial });
      this.#unfinished = isPartial ? { stamp } : undefined;
      bytes = bytes.subarray(isPartial ? end : end + 1);
    }
    this.#held = bytes;
    return lines;
  }

  /** What follows the last line break: a line that has none, the kubelet's error, or nothing. */
  get rest(): StampedLine | string {
    const { stamp, start } = this.#beginningOf(this.#held);
    const text = this.#held.toString('utf8', start);
    return stamp ? { ...stamp, text, isPartial: true } : text;
  }

  #beginningOf(bytes: Buffer): { stamp: Stamp | undefined; start: number } {
    if (this.#unfinished) return { stamp: this.#unfinished.stamp, start: 0 };
    const stamp = stampOf(bytes.toString('latin1', 0, STAMP_BYTES));
    return { stamp, start: stamp ? stamp.time.length + 1 : 0 };
  }
}

/** Where the UTF-8 character at `index` starts. */
function characterStart(bytes: Buffer, index: number): number {
  return [index, index - 1, index - 2, index - 3].find((at) => ((bytes[at] ?? 0) & 0xc0) !== 0x80) ?? index;
}
