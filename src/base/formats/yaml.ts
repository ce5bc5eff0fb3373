// YAML and JSON as kubectl reads them, for manifests, kubeconfigs and the test server.
// `index.ts` leaves this module out, so that the root import does not load the parser. Import it by its own path.
import {
  Composer,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  Parser,
  type CST,
  type ErrorCode,
  type ParsedNode,
  type YAMLError,
} from 'yaml';
import { parseExactly } from './integers.js';
import { leadingJsonObject } from './json-stream.js';
import { lexLeniently, type Span } from './yaml-lexer.js';
import { ValueReader } from './yaml-values.js';

/** One document of a text. */
export interface YamlDocument {
  /** What JSON can hold, and `null` for an empty document. */
  readonly value: unknown;
  /** Where it starts, counted from 1. */
  readonly line: number;
  /** The top-level keys of a YAML document that stand twice, each with the line of its last value, which counts. */
  readonly repeatedKeys?: ReadonlyMap<string, number>;
}

/** Makes the error for a broken text. `problem` never quotes the text, which may hold a credential. */
export type Invalid = (line: number, problem: string) => Error;

/** How to read a text. */
export interface YamlOptions {
  /** Gives an int64 of 2^53 or more as a bigint. By default it is rounded, as by `JSON.parse`. */
  readonly bigints?: boolean;
}

/** The documents of a text, one by one: YAML documents, or JSON objects in a row as jq prints them. */
export function* parseYaml(text: string, invalid: Invalid, options: YamlOptions = {}): Generator<YamlDocument, void> {
  // Files that were joined with `cat` each keep their byte-order mark.
  const clean = text.replace(/\r\n?/g, '\n').replace(/^\uFEFF+/gm, '');
  // JSON is YAML, but `JSON.parse` is many times faster and takes any depth.
  let [rest, restLine] = [clean, 1];
  for (let json = leadingJsonObject(rest); json; json = leadingJsonObject(rest)) {
    const { source } = json;
    const value = options.bigints ? parseExactly(source) : json.value;
    yield { value, line: restLine + lineBreaks(source.slice(0, source.indexOf('{'))) };
    restLine += lineBreaks(source);
    rest = rest.slice(source.length);
  }
  yield* yamlDocuments(rest, restLine, invalid, options);
}

const lineBreaks = (text: string): number => text.split('\n').length - 1;

/** Our words for the parser's errors. Its own messages quote the text. */
const PROBLEMS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash between double quotes starts no known escape. Use single quotes',
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BAD_SCALAR_START: 'a value starts with a reserved character. Put it in quotes',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value with ": " in it needs quotes',
  MISSING_CHAR: 'a quote, bracket, comma, colon or dash is missing',
  MULTILINE_IMPLICIT_KEY: 'a key lacks its colon, or the space after it',
  RESOURCE_EXHAUSTION: 'it is nested too deeply. Give it as JSON',
  TAB_AS_INDENT: 'it is indented with a tab. Use spaces',
};

/** What copying from a page leaves on a line. The parser sees only its effect. */
const LEFTOVERS: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, 'this is a Markdown code fence. Remove it'],
  [/^\s*\/[/*]/, 'a comment must start with #'],
  [/(^ *|:)\u00a0/, 'it has a no-break space where a plain one belongs'],
];

function* yamlDocuments(
  text: string,
  firstLine: number,
  invalid: Invalid,
  { bigints = false }: YamlOptions,
): Generator<YamlDocument, void> {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => firstLine + lines.linePos(offset).line - 1;
  const multilineValues: Span[] = [];
  const values = new ValueReader((offset, problem) => invalid(lineAt(offset), problem), bigints);

  function* tokens(): Generator<CST.Token> {
    const parser = new Parser(lines.addNewLine);
    lines.addNewLine(0);
    // An alias needs its anchor to be read first, so after an anchor nothing is read ahead.
    let hasAnchors = false;
    for (const lexeme of lexLeniently(text, (span) => multilineValues.push(span))) {
      yield* parser.next(lexeme);
      hasAnchors ||= lexeme.startsWith('&');
      const finished = lexeme === '-' && !hasAnchors ? takeFinishedItems(parser.stack) : undefined;
      if (finished) for (const list of compose([finished])) if (isSeq(list)) values.readAhead(list);
    }
    yield* parser.end();
  }

  function* compose(source: Iterable<CST.Token>): Generator<ParsedNode | null> {
    // The failsafe schema leaves every scalar as text, for `values` to type. Charts repeat keys, which kubectl allows.
    const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
    for (const { contents, errors } of composer.compose(source)) {
      // kubectl needs no space between a closing quote or bracket and a comment.
      const error = errors.find(({ code, pos }) => code !== 'MISSING_CHAR' || text[pos[0]] !== '#');
      if (error) throw explain(error);
      yield contents;
    }
  }

  function explain({ code, pos: [offset] }: YAMLError): Error {
    const line = lineAt(offset);
    const source = text.split('\n')[line - firstLine] ?? '';
    const leftover = LEFTOVERS.find(([pattern]) => pattern.test(source));
    if (leftover) return invalid(line, leftover[1]);
    // A quote that is left open swallows the lines after it, so the parser stumbles far from the slip.
    const open = multilineValues.find(({ end, isClosed, isQuoted }) =>
      isClosed ? isQuoted && lineAt(end) === line && end <= offset : lineAt(end) >= line,
    );
    if (open && open.start <= offset && code !== 'RESOURCE_EXHAUSTION') {
      return invalid(lineAt(open.start), 'a quote or bracket opens here, and is not closed');
    }
    return invalid(line, PROBLEMS[code] ?? 'this is not valid YAML or JSON');
  }

  for (const contents of compose(tokens())) {
    const [seen, repeatedKeys] = [new Set<string>(), new Map<string, number>()];
    for (const { key } of isMap(contents) ? contents.items : []) {
      if (!isScalar(key)) continue;
      if (seen.has(key.source)) repeatedKeys.set(key.source, lineAt(key.range[0]));
      seen.add(key.source);
    }
    yield { value: values.read(contents), line: lineAt(contents?.range[0] ?? 0), repeatedKeys };
  }
}

/**
 * The parser's tree is some eighty times the size of its text, and a List is one document. So while the parser is at an
 * item of a top-level `items`, this takes the earlier ones out of the tree, as a document of their own.
 */
function takeFinishedItems(stack: readonly CST.Token[]): CST.Document | undefined {
  const [, map, list] = stack;
  if (stack.length !== 3 || map?.type !== 'block-map' || list?.type !== 'block-seq') return undefined;
  const key = map.items.at(-1)?.key;
  if (key?.type !== 'scalar' || key.source !== 'items' || list.items.length < 2) return undefined;
  const value = { ...list, items: list.items.splice(0, list.items.length - 1) };
  return { type: 'document', offset: list.offset, start: [], value };
}
