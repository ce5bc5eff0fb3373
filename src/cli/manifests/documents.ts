import { isMap, LineCounter, parseAllDocuments, visit, type ErrorCode, type ScalarTag } from 'yaml';
import type { Document as YamlDocument } from 'yaml';
import { wrongCall } from '../exit.js';

/** One document of a file, and `file:line` for messages. */
export interface Document {
  readonly value: unknown;
  readonly source: string;
}

/** The documents of a YAML file, or of a file with one or more JSON objects. */
export function parseDocuments(file: string, text: string): Document[] {
  // Files that were joined with `cat` each keep their byte-order mark.
  const clean = text.replace(/\r\n?/g, '\n').replace(/^\uFEFF+/gm, '');
  return parseJson(file, clean) ?? parseYaml(file, clean);
}

/** Reads objects that follow each other, as jq prints them. Anything else is left to YAML, which can name a bad line. */
function parseJson(file: string, text: string): Document[] | undefined {
  const documents: Document[] = [];
  let [depth, start, line] = [0, 0, 1];
  if (!/^\s*\{/.test(text)) return undefined;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
    if (token === '{') depth++;
    if (token !== '}' || --depth > 0) continue;
    const json = text.slice(start, index + 1);
    try {
      documents.push({ value: JSON.parse(json), source: `${file}:${line + lineBreaks(json.split('{', 1).join())}` });
    } catch {
      return undefined;
    }
    line += lineBreaks(json);
    start = index + 1;
  }
  return text.slice(start).trim() === '' ? documents : undefined;
}

const lineBreaks = (text: string): number => text.split('\n').length - 1;

/** Where kubectl's YAML 1.1 differs from 1.2 in ways that manifests rely on: `yes` is true, and `0644` is octal. */
const KUBECTL_SCALARS: ScalarTag[] = [
  { tag: 'tag:yaml.org,2002:bool', default: true, test: /^(y|Y|yes|Yes|YES|on|On|ON)$/, resolve: () => true },
  { tag: 'tag:yaml.org,2002:bool', default: true, test: /^(n|N|no|No|NO|off|Off|OFF)$/, resolve: () => false },
  { tag: 'tag:yaml.org,2002:int', default: true, test: /^[-+]?0[0-7]+$/, resolve: (text) => parseInt(text, 8) },
];

/** The parser's own messages quote the text, which may be a Secret's. */
const PROBLEMS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash between double quotes starts no known escape. Use single quotes',
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BAD_SCALAR_START: 'a value starts with a reserved character. Put it in quotes',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value with ": " in it needs quotes',
  MISSING_CHAR: 'a quote, bracket, comma, colon or dash is missing',
  MULTILINE_IMPLICIT_KEY: 'a key lacks its colon, or the space after it',
  NON_STRING_KEY: 'a key is not text. If this is a template, render it first',
  RESOURCE_EXHAUSTION: 'it is nested too deeply. Give it as JSON',
  TAB_AS_INDENT: 'it is indented with a tab. Use spaces',
};

/** What copying from a page leaves on a line. The parser sees only its effect. */
const LEFTOVERS: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, 'this is a Markdown code fence. Remove it'],
  [/^\s*\/[/*]/, 'a comment must start with #'],
  [/(^ *|:)\u00a0/, 'it has a no-break space where a plain one belongs'],
];

/** Far more than people write, and far less than a file needs to fill the memory with copies. */
const MAX_ALIASES = 10_000;

function parseYaml(file: string, text: string): Document[] {
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const documents = parseAllDocuments(text, {
    lineCounter,
    prettyErrors: false,
    logLevel: 'silent',
    merge: true,
    stringKeys: true,
    // Charts repeat labels, and kubectl takes the last.
    uniqueKeys: false,
    customTags: (tags) => [...KUBECTL_SCALARS, ...tags],
  });
  return documents.map((document) => {
    const [offset, problem] = problemIn(document) ?? [];
    if (offset !== undefined) {
      const line = text.split('\n')[lineCounter.linePos(offset).line - 1] ?? '';
      const [, leftover] = LEFTOVERS.find(([pattern]) => pattern.test(line)) ?? [];
      throw wrongCall(`${at(offset)}: ${leftover ?? problem ?? 'this is not valid YAML or JSON'}`);
    }
    const source = at(document.contents?.range[0] ?? 0);
    try {
      return { value: document.toJS({ maxAliasCount: MAX_ALIASES }) as unknown, source };
    } catch {
      throw wrongCall(`${source}: its aliases cannot be expanded: "<<" merges what is not a map, or they are too many`);
    }
  });
}

type Problem = [offset: number, description: string | undefined];

function problemIn(document: YamlDocument.Parsed): Problem | undefined {
  const [error] = document.errors;
  if (error) return [error.pos[0], PROBLEMS[error.code]];

  const keys = isMap(document.contents) ? document.contents.items.map(({ key }) => key) : [];
  const [, secondKind] = keys.filter((key) => String(key.toJSON()) === 'kind');
  if (secondKind) return [secondKind.range[0], 'a second object starts here. Put a line with --- before it'];

  let problem: Problem | undefined;
  visit(document, {
    Alias(_key, alias, ancestors) {
      const target = alias.resolve(document);
      if (target && !ancestors.includes(target)) return undefined;
      problem = [
        alias.range?.[0] ?? 0,
        'an alias refers to nothing, or to itself. Put text that starts with * in quotes',
      ];
      return visit.BREAK;
    },
  });
  return problem;
}
