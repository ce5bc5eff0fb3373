// The guide's files import each other, so they are checked together, and not block by block as other pages' code is.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, parse } from 'node:path';
import { promisify } from 'node:util';
import ts from 'typescript';
import { expect, onTestFinished, test } from 'vitest';
import { command } from '../cli/command.js';

test("the operator guide's project compiles, and its test passes", { timeout: 180_000 }, async () => {
  const dir = mkdtempSync(join(tmpdir(), 'kube-informers-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  mkdirSync(join(dir, 'src'));
  writeFileSync(join(dir, 'package.json'), '{ "type": "module" }');
  const blocks = readFileSync('docs/operator-guide.md', 'utf8').matchAll(/^`([\w./]+)`.*:\n\n```\w+\n([^]*?)^```$/gm);
  for (const [, name, text] of blocks) writeFileSync(join(dir, name!), text!);
  const generated = await command(['codegen', join(dir, 'crd.yaml'), '--out', join(dir, 'src/generated')]);
  expect(generated).toMatchObject({ code: 0 });

  const files = ['controller.test.ts', 'controller.ts', 'main.ts'].map((name) => join(dir, 'src', name));
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
  const program = ts.createProgram(files, { ...options, rootDir: parse(dir).root });
  const errors = files
    .map((file) => program.getSourceFile(file)!)
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);

  const { stdout } = await promisify(execFile)(process.execPath, ['--import', 'tsx', '--test', files[0]!]).catch(
    (failure) => failure,
  );
  expect(stdout).toMatch(/pass 1$/m);
});
