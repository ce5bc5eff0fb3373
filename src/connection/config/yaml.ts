import type { ScalarTag, YAMLError } from 'yaml';

/** Go's parser keeps these from YAML 1.1, but not that version's dates and base-60 numbers. */
const YES_AND_NO: ScalarTag = {
  tag: 'tag:yaml.org,2002:bool',
  default: true,
  test: /^(?:[Yy]|[Yy]es|YES|[Oo]n|ON|[Nn]|[Nn]o|NO|[Oo]ff|OFF)$/,
  resolve: (word) => /^(?:y|on)/i.test(word),
};

/** Slips that the parser knows only by their effects. */
const SLIPS: readonly (readonly [RegExp, string])[] = [
  [/\u00a0/, 'holds a no-break space. Type a plain one'],
  [/^```/, 'is a Markdown fence. Remove it'],
  [/^\s*\/\//, 'is a // comment. Start it with #'],
];

/** Parses YAML or JSON as kubectl does: the last of two equal keys counts, and only the first document. */
export async function parseYaml(text: string, invalid: (problem: string) => Error): Promise<unknown> {
  const { parseDocument } = await import('yaml');
  const lines = text.split(/\r\n?|\n/);
  const document = parseDocument(lines.join('\n'), {
    schema: 'core',
    customTags: [YES_AND_NO],
    merge: true,
    uniqueKeys: false,
    logLevel: 'silent',
  });
  if (document.errors[0]) throw invalid(describe(document.errors[0], lines));
  try {
    return document.toJS({ maxAliasCount: 10_000 });
  } catch {
    throw invalid('an alias (*name) has no anchor before it, merges what is not a map, or expands too far');
  }
}

/** The parser's own message quotes the source, which holds credentials, so only the kind and place are passed on. */
function describe({ code, linePos }: YAMLError, lines: readonly string[]): string {
  const kind = code.toLowerCase().replaceAll('_', ' ');
  if (!linePos) return kind;
  const { line, col } = linePos[0];
  const slip = SLIPS.find(([pattern]) => pattern.test(lines[line - 1] ?? ''));
  return slip ? `line ${line} ${slip[1]}` : `${kind} at line ${line}, column ${col}`;
}
