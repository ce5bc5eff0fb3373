import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { printable, stringifyJson } from '../base/formats/index.js';

/** Standard output or standard error, which may be a terminal. */
export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number; readonly rows?: number };

/** The environment variables of a process. */
export type Environment = Readonly<Record<string, string | undefined>>;

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

/** A colour or weight of text. */
type Style = keyof typeof STYLES;

/** A part of a line: plain text, or text with a style. */
export type Span = string | readonly [style: Style, text: string];

/** The only way to a terminal: text that passes through it cannot move the cursor, set a title or forge a line. */
export class Output {
  readonly stream: OutputStream;
  /** Whether somebody is watching, on a terminal that can redraw. */
  readonly interactive: boolean;
  readonly #coloured: boolean;

  constructor(stream: OutputStream, env: Environment) {
    const isTerminal = stream.isTTY === true && env.TERM !== 'dumb';
    this.stream = stream;
    this.interactive = isTerminal && ['', '0', 'false'].includes(env.CI ?? '');
    this.#coloured = isTerminal && !env.NO_COLOR;
  }

  /** Writes exactly one line. */
  line(...spans: readonly Span[]): void {
    this.stream.write(`${this.format(spans)}\n`);
  }

  /** Writes text of several lines, such as YAML or help. */
  text(text: string): void {
    for (const line of text.replace(/\n$/, '').split('\n')) this.line(line);
  }

  /** Writes a value as one line of JSON. */
  json(value: unknown): void {
    this.line(stringifyJson(value));
  }

  /** Writes one line that starts with `warning:`. */
  warning(message: string): void {
    this.line(['yellow', 'warning: '], message);
  }

  /** Writes one line that starts with `note:`. */
  note(message: string): void {
    this.line(['dim', 'note: '], message);
  }

  /** Writes a message after `error:`. Only a line break before an indented detail is kept. */
  error(message: string): void {
    const [first = '', ...details] = message.split(/\n(?= {2})/);
    this.line(['red', 'error: '], first);
    for (const detail of details) this.line(detail);
  }

  /** Resolves once the reader has room for more, or is gone, or `signal` aborts. */
  async drained(signal: AbortSignal): Promise<void> {
    if (this.stream.writableNeedDrain) await once(this.stream, 'drain', { signal }).catch(() => undefined);
  }

  /** What `line` writes, without the line break. */
  format(spans: readonly Span[]): string {
    return spans.map((span) => (typeof span === 'string' ? printable(span) : this.#paint(...span))).join('');
  }

  #paint(style: Style, text: string): string {
    return this.#coloured ? `\x1b[${STYLES[style]}m${printable(text)}\x1b[0m` : printable(text);
  }
}
