import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { join, parse, resolve } from 'node:path';
import { promisify } from 'node:util';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { createGuideProject, guide } from './guide.js';

test("the operator guide's project compiles, with the options that it sets", { timeout: 180_000 }, async () => {
  const dir = await createGuideProject();
  const init = /^npx tsc (--init .*)/m.exec(guide)![1]!.split(' ');
  await promisify(execFile)(process.execPath, [resolve('node_modules/typescript/bin/tsc'), ...init], { cwd: dir });
  const optionsIn = (folder: string) => {
    const { config } = ts.readConfigFile(join(folder, 'tsconfig.json'), ts.sys.readFile);
    return ts.parseJsonConfigFileContent(config, ts.sys, folder);
  };
  const { options, fileNames } = optionsIn(dir);
  const { paths, pathsBasePath } = optionsIn(process.cwd()).options;
  const installed = { paths, pathsBasePath, typeRoots: [resolve('node_modules/@types')], rootDir: parse(dir).root };
  const program = ts.createProgram(fileNames, { ...options, ...installed });

  expect(fileNames).toHaveLength(5);
  const errors = fileNames
    .map((file) => program.getSourceFile(file)!)
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);
});

test("explore finds nothing in the guide's operator, under node:test", { timeout: 300_000 }, async () => {
  const args = ['--import', createRequire(import.meta.url).resolve('tsx'), 'src/explore.test.ts'];
  const env = { ...process.env, TSX_TSCONFIG_PATH: resolve('tsconfig.json') };
  const options = { cwd: await createGuideProject(), env };
  const { stdout } = await promisify(execFile)(process.execPath, args, options).catch((failure) => failure);
  expect(stdout).toMatch(/ pass 1$/m);
});
