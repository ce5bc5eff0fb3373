import { join } from 'node:path';
import ts from 'typescript';
import { beforeAll, expect, test } from 'vitest';
import { createProgram } from '../package/compiler.js';
import { ROOT } from '../package/manifest.js';
import { allPages, readPage, type Page } from './page.js';

/** All that a block may use without importing it. */
const PREDECLARED = `
  declare const cluster: import('kube-informers').Cluster;
  declare const informers: import('kube-informers').SharedInformerFactory;
  declare const signal: AbortSignal;
  declare const namespace: string;
`;

const pages = allPages().filter(({ typeScript }) => typeScript.length > 0);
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
  program = createProgram([...files.keys()], files);
}, 180_000);

function errorsIn(page: Page): string[] {
  return page.typeScript.flatMap(({ line }) => {
    const file = program.getSourceFile(fileOf(page, line))!;
    const diagnostics = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
    return diagnostics.map(({ start = 0, messageText }) => {
      const offset = file.getLineAndCharacterOfPosition(start).line;
      return `${page.path}:${line + offset}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
    });
  });
}

test.for(pages)('the TypeScript of $path compiles', (page) => {
  expect(errorsIn(page)).toEqual([]);
});

test('a block that does not compile is reported with its line', () => {
  expect(errorsIn(faulty)).toEqual([
    expect.stringMatching(/^docs\/faulty.md:3: .*'namespaces' does not exist/),
    "docs/faulty.md:7: Cannot find name 'Pods'.",
  ]);
});
