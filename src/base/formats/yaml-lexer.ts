// The YAML specification wants every line of a quoted text or a [flow] collection indented further than its key, and
// the `yaml` package insists. kubectl does not, and published manifests rely on that.
import { CST, Lexer } from 'yaml';

/** Where a quoted text or a flow collection stands. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly isQuoted: boolean;
  readonly isClosed: boolean;
}

interface Lexeme {
  readonly source: string;
  readonly type: ReturnType<typeof CST.tokenType>;
  readonly start: number;
  readonly end: number;
}

const isQuote = ({ type }: Lexeme): boolean => type === 'single-quoted-scalar' || type === 'double-quoted-scalar';
const opensFlow = ({ type }: Lexeme): boolean => type === 'flow-seq-start' || type === 'flow-map-start';
const closesFlow = ({ type }: Lexeme): boolean => type === 'flow-seq-end' || type === 'flow-map-end';

/**
 * Splits a text for the parser, and takes any indentation between quotes and brackets. Where such a value has several
 * lines, a new lexer takes over at its start. That one has seen no key, and so expects no indentation.
 */
export function* lexLeniently(text: string, onMultiline: (value: Span) => void): Generator<string, void> {
  let lexemes = lexFrom(text, 0);
  let valueEnd = 0;
  for (let next = lexemes.next(); !next.done; next = lexemes.next()) {
    const lexeme = next.value;
    if (lexeme.start >= valueEnd && (isQuote(lexeme) || opensFlow(lexeme))) {
      const value = valueAt(text, lexeme.start);
      valueEnd = value.end;
      if (text.slice(value.start, value.end).includes('\n')) {
        onMultiline(value);
        lexemes = lexFrom(text, value.start);
        // A lexer first announces a document, and this one is already open.
        lexemes.next();
        continue;
      }
    }
    yield lexeme.source;
  }
}

/** The extent of the quoted text or flow collection that opens at `start`. */
function valueAt(text: string, start: number): Span {
  let depth = 0;
  for (const lexeme of lexFrom(text, start)) {
    const { end, type, source } = lexeme;
    if (depth === 0 && isQuote(lexeme)) return { start, end, isQuoted: true, isClosed: source.at(-1) === source[0] };
    if (type === 'flow-error-end') return { start, end, isQuoted: false, isClosed: false };
    if (opensFlow(lexeme)) depth++;
    if (closesFlow(lexeme) && --depth === 0) return { start, end, isQuoted: false, isClosed: true };
  }
  return { start, end: text.length, isQuoted: false, isClosed: false };
}

function* lexFrom(text: string, offset: number): Generator<Lexeme, void> {
  let [end, isScalarText] = [offset, false];
  for (const source of new Lexer().lex(text.slice(offset))) {
    // The lexer puts in markers that are not in the text. What follows the marker of a scalar may look like anything.
    const type: Lexeme['type'] = isScalarText ? null : CST.tokenType(source);
    const isMarker = type === 'scalar' || type === 'doc-mode' || type === 'flow-error-end';
    const start = end;
    if (!isMarker) end += source.length;
    isScalarText = type === 'scalar';
    yield { source, type, start, end };
  }
}
