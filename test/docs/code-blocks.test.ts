import { join } from 'node:path';
import ts from 'typescript';
import { beforeAll, expect, test, vi } from 'vitest';
import { createProgram } from '../package/compiler.js';
import { projectFiles, ROOT } from '../package/checkout.js';
import { allPages, readPage, type Page } from './page.js';

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

/** All that a block may use without importing it. */
const PREDECLARED = `
  declare const cluster: import('kube-informers').Cluster;
  declare const informers: import('kube-informers').SharedInformerFactory;
  declare const signal: AbortSignal;
  declare const namespace: string;
`;

const pages = allPages().filter(({ typeScript }) => typeScript.length > 0);
const examples = projectFiles('examples').filter((path) => path.endsWith('.ts'));
const faulty = readPage(
  'docs/faulty.md',
  [
    '```ts',
    "import { Pods } from 'kube-informers';",
    "informers.informer(Pods, { namespaces: ['a'] });",
    '```',
    '- A block does not see the one before it:',
    '  ```typescript',
    '  cluster.api(Pods);',
    '  ```',
  ].join('\n'),
);

const fileOf = (page: Page, line: number): string => join(ROOT, `${page.path}.${line}.mts`);
let program: ts.Program;

beforeAll(() => {
  const files = new Map([[join(ROOT, 'predeclared.d.ts'), PREDECLARED]]);
  for (const page of [...pages, faulty]) {
    for (const { line, text } of page.typeScript) files.set(fileOf(page, line), text);
  }
  program = createProgram([...files.keys(), ...examples.map((path) => join(ROOT, path))], files);
});

/** The errors in a file, whose text stands in `path` from `firstLine` on. */
function errorsInFile(name: string, path: string, firstLine: number): string[] {
  const file = program.getSourceFile(name)!;
  const diagnostics = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
  return diagnostics.map(({ start = 0, messageText }) => {
    const line = firstLine + file.getLineAndCharacterOfPosition(start).line;
    return `${path}:${line}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
  });
}

const errorsIn = (page: Page): string[] =>
  page.typeScript.flatMap(({ line }) => errorsInFile(fileOf(page, line), page.path, line));

test.for(pages)('the TypeScript of $path compiles', (page) => {
  expect(errorsIn(page)).toEqual([]);
});

test('the examples compile', () => {
  expect(examples).toContain('examples/service/main.ts');
  expect(examples.flatMap((path) => errorsInFile(join(ROOT, path), path, 1))).toEqual([]);
});

test('a block that does not compile is reported with its line', () => {
  expect(errorsIn(faulty)).toEqual([
    expect.stringMatching(/^docs\/faulty.md:3: .*'namespaces' does not exist/),
    "docs/faulty.md:7: Cannot find name 'Pods'.",
  ]);
});
