import { join, resolve } from 'node:path';
import ts from 'typescript';
import { ROOT } from './checkout.js';

/** A program with the project's compiler options, in which the files of `inMemory` stand beside those on disk. */
export function createProgram(
  rootNames: string[],
  inMemory: ReadonlyMap<string, string>,
  overrides: ts.CompilerOptions = {},
): ts.Program {
  const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
  const options = { ...ts.parseJsonConfigFileContent(config, ts.sys, ROOT).options, rootDir: ROOT, ...overrides };
  const host = ts.createCompilerHost(options);
  host.getCurrentDirectory = () => ROOT;
  host.readFile = (path) => inMemory.get(resolve(path)) ?? ts.sys.readFile(path);
  host.fileExists = (path) => inMemory.has(resolve(path)) || ts.sys.fileExists(path);
  return ts.createProgram(rootNames, options, host);
}
