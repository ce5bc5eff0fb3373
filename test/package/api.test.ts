import { join, relative } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { createProgram } from './compiler.js';
import { ENTRY_POINTS, ROOT } from './checkout.js';

const SRC = join(ROOT, 'src');
const printer = ts.createPrinter({ removeComments: true });

/** A program of the declarations that users get, in which nothing is left that is marked internal. */
function publishedDeclarations(): ts.Program {
  const roots = ENTRY_POINTS.map(({ source }) => source);
  const source = createProgram(roots, new Map(), { noCheck: true });
  const files = new Map<string, string>();
  source.emit(undefined, (_path, text, _bom, _onError, from) => files.set(from![0]!.fileName, text), undefined, true);
  // They take the places of their sources, so that their imports resolve as those did.
  return createProgram(roots, files);
}

/** Each export by name, and then each declaration of the library's that the exports reach, so no change can hide. */
function describeApi(program: ts.Program): string {
  const checker = program.getTypeChecker();
  const resolve = (symbol: ts.Symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const ownStatements = (symbol: ts.Symbol) =>
    (symbol.declarations ?? [])
      .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
      .filter((node) => node.parent && ts.isSourceFile(node.parent))
      .filter((node) => !relative(SRC, node.getSourceFile().fileName).startsWith('..'));

  const reached = new Set<ts.Symbol>();
  const visit = (node: ts.Node): void => {
    const symbol = ts.isIdentifier(node) ? checker.getSymbolAtLocation(node) : undefined;
    if (symbol && ownStatements(resolve(symbol)).length > 0) reached.add(resolve(symbol));
    node.forEachChild(visit);
  };
  const print = (symbol: ts.Symbol): string =>
    ownStatements(symbol)
      .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()))
      .join('\n')
      .replace(/^(export )?(declare )?/gm, '')
      .replace(/import\("\.[^"]*"\)\./g, '')
      .replace(/(Resource<\w+), never>/g, '$1>')
      .replace(/^ *#private;\n/m, '');
  const section = (title: string, entries: string[]) => `// ${title}\n\n${entries.join('\n')}\n`;
  const byName = (a: ts.Symbol, b: ts.Symbol) => a.name.localeCompare(b.name, 'en');

  const sections = ENTRY_POINTS.map(({ specifier, source }) => {
    const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(source)!)!);
    const entries = symbols.sort(byName).map((symbol) => {
      const target = resolve(symbol);
      reached.add(target);
      const typeOnly = target.flags & ts.SymbolFlags.Value && symbol.declarations?.some(ts.isTypeOnlyExportDeclaration);
      const renamed = symbol.name === target.name ? '' : `as ${symbol.name}: `;
      return `export ${renamed}${typeOnly ? 'type only ' : ''}${print(target)}`;
    });
    return section(specifier, entries);
  });

  const exported = new Set(reached);
  for (const symbol of reached) ownStatements(symbol).forEach(visit);
  const hidden = [...reached].filter((symbol) => !exported.has(symbol)).sort(byName);
  return [...sections, section('Not exported, but part of the above', hidden.map(print))].join('\n');
}

test('the public API is that of the snapshot, which `npm run api` updates', { timeout: 300_000 }, async () => {
  await expect(describeApi(publishedDeclarations())).toMatchFileSnapshot('api.snapshot.txt');
});
