import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestTls } from 'kube-informers/testing';
import { createServerCertificate } from '../support/certificates.js';

/** A key and a certificate for 127.0.0.1. */
export async function selfSigned(): Promise<TestTls> {
  const dir = await mkdtemp(join(tmpdir(), 'kube-informers-'));
  try {
    const { key, cert } = await createServerCertificate(dir);
    return { key: await readFile(key), cert: await readFile(cert) };
  } finally {
    await rm(dir, { recursive: true });
  }
}
