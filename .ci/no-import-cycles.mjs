// An ESLint rule against import cycles. The published ones let a cycle pass if a type import closes it.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import ts from 'typescript';

const importsByFile = new Map();

const sourceOf = (importer, specifier) => resolve(dirname(importer), specifier.replace(/\.js$/, '.ts'));

function importsOf(file) {
  if (!importsByFile.has(file)) {
    const { importedFiles } = ts.preProcessFile(existsSync(file) ? readFileSync(file, 'utf8') : '');
    const specifiers = importedFiles.map(({ fileName }) => fileName).filter((name) => name.startsWith('.'));
    importsByFile.set(
      file,
      specifiers.map((specifier) => sourceOf(file, specifier)),
    );
  }
  return importsByFile.get(file);
}

/** The shortest chain of imports from one file to another, if there is one. */
function findChain(from, to) {
  const chains = new Map([[from, [from]]]);
  for (const [file, chain] of chains) {
    if (file === to) return chain;
    for (const next of importsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return undefined;
}

export default {
  create: ({ filename, cwd, report }) => ({
    ':matches(ImportDeclaration, ExportNamedDeclaration, ExportAllDeclaration, ImportExpression)[source.value=/^\\./]'(
      node,
    ) {
      const chain = findChain(sourceOf(filename, node.source.value), filename);
      if (chain) report({ node, message: `Import cycle: ${chain.map((file) => relative(cwd, file)).join(' → ')}` });
    },
  }),
};
