// A file of its own, because the library that quotes for cmd.exe reads the platform once. A script stands in for cmd.exe.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { execCredential, inHome, openAs, print, seenBy, startMirror, useEmptyHome, V1, write } from './fixtures.js';

useEmptyHome();

test('on Windows, a .cmd plugin is started through cmd.exe, with its arguments quoted', async () => {
  const script = `#!/bin/sh\nprintf '%s\\n' "$@" >"$HOME/given"\n${print(execCredential({ token: 'by-cmd' }))}`;
  vi.stubEnv('comspec', write('cmd.exe', script, 0o755));
  const command = write('login.cmd', '@echo off');
  const exec = { apiVersion: V1, interactiveMode: 'Never', command, args: ['two words', 'a&b'] };
  const cluster = await openAs((await startMirror()).entry, { exec });

  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  onTestFinished(() => platform.mockRestore());
  expect((await seenBy(cluster)).authorization).toBe('Bearer by-cmd');
  expect(readFileSync(inHome('given'), 'utf8')).toMatch(/\/c\n.*login\.cmd.* \^?"two\^? words\^?" \^?"a\^?&b\^?"/);
});
