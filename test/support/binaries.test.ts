import { chmodSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { findBinaries, NoBinariesError } from './binaries.js';

describe.skipIf(process.platform === 'win32')('findBinaries', () => {
  let dir: string;
  beforeEach(() => {
    dir = mkdtempSync(join(tmpdir(), 'binaries-'));
    const env = { PATH: dir, XDG_CACHE_HOME: dir, KUBEBUILDER_ASSETS: '', KUBERNETES_VERSION: '1.2.3' };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const quiet = vi.spyOn(console, 'error').mockReturnValue();
    return () => {
      quiet.mockRestore();
      vi.unstubAllEnvs();
      rmSync(dir, { recursive: true });
    };
  });

  function giveConda(script: string) {
    const prelude = '#!/bin/sh\nPATH=/usr/bin:/bin\nuntil [ "$1" = --prefix ]; do shift; done\n';
    writeFileSync(join(dir, 'conda'), prelude + script);
    chmodSync(join(dir, 'conda'), 0o755);
  }

  test('says how to get them where it cannot', async () => {
    await expect(findBinaries()).rejects.toThrow(/micromamba, mamba or conda.*KUBEBUILDER_ASSETS/);
  });

  test('names what KUBEBUILDER_ASSETS lacks, which is no reason to skip', async () => {
    vi.stubEnv('KUBEBUILDER_ASSETS', dir);
    const error = await findBinaries().catch((error) => error);
    expect(error.message).toContain('has no etcd, kube-apiserver');
    expect(error).not.toBeInstanceOf(NoBinariesError);
  });

  test('gives runs that install at once the same installation', async () => {
    giveConda('mkdir -p "$2/bin"');
    const bin = join(dir, 'kube-informers/kubernetes-1.2.3/bin');
    expect(await Promise.all([findBinaries(), findBinaries()])).toEqual([bin, bin]);
    expect(readdirSync(join(dir, 'kube-informers'))).toEqual(['kubernetes-1.2.3']);
  });

  test('keeps nothing of a failed installation', async () => {
    giveConda('mkdir -p "$2/bin"; echo no network; exit 1');
    await expect(findBinaries()).rejects.toThrow('no network');
    expect(readdirSync(join(dir, 'kube-informers'))).toEqual([]);
  });
});
