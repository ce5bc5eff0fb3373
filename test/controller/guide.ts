// The guide's files import each other, so they are checked together, and not block by block as other pages' code is.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { command, folderWith } from '../cli/command.js';

export const guide = readFileSync('docs/operator-guide.md', 'utf8');

/** A folder with the files that the guide shows and the types that it generates, until the test ends. */
export async function createGuideProject(): Promise<string> {
  const blocks = guide.matchAll(/^`([\w./]+)`.*:\n\n```\w+\n([^]*?)^```$/gm);
  const files = Object.fromEntries(Array.from(blocks, ([, name, text]) => [name, text]));
  const dir = folderWith({ ...files, 'package.json': '{ "type": "module" }' });
  const generated = await command(['codegen', join(dir, 'crd.yaml'), '--out', join(dir, 'src/generated')]);
  expect(generated).toMatchObject({ code: 0 });
  return dir;
}
