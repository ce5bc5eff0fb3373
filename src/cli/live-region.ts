import { printable } from '../base/formats/index.js';
import type { Output, Span } from './output.js';

const CLEAR_LINE = '\x1b[2K';
const CLEAR_BELOW = '\x1b[J';
/** A line of wide characters is longer than its length says. If it wrapped, the next frame would start too low. */
const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];

/** The last lines of a terminal, redrawn in place. Between frames the terminal is in its normal modes. */
export class LiveRegion {
  readonly #out: Output;
  #drawn = 0;

  constructor(out: Output) {
    this.#out = out;
  }

  /** The most lines that a frame can have: what scrolls off the top is out of the cursor's reach. */
  get height(): number {
    return sizeOr(this.#out.stream.rows, 24) - 1;
  }

  /** Replaces the last frame. Lines are cut to the terminal's width. */
  draw(lines: readonly (readonly Span[])[]): void {
    const out = this.#out;
    const width = sizeOr(out.stream.columns, 80);
    const frame = lines.slice(0, this.height).map((spans) => `${CLEAR_LINE}${out.format(cut(spans, width))}\n`);
    const up = this.#drawn > 0 ? `\x1b[${this.#drawn}A` : '';
    out.stream.write(`\r${up}${WRAP_OFF}${frame.join('')}${WRAP_ON}${CLEAR_BELOW}`);
    this.#drawn = frame.length;
  }
}

/** A terminal that nobody has sized, as under `docker run -t`, says 0. */
function sizeOr(size: number | undefined, fallback: number): number {
  return size !== undefined && size > 0 ? size : fallback;
}

function cut(spans: readonly Span[], width: number): Span[] {
  let room = width;
  const fit = (text: string): string => {
    const characters = room > 0 ? Array.from(printable(text)) : [];
    const kept = characters.length < room || room <= 0 ? characters : [...characters.slice(0, room - 1), '…'];
    room -= kept.length;
    return kept.join('');
  };
  return spans.map((span) => (typeof span === 'string' ? fit(span) : [span[0], fit(span[1])]));
}
