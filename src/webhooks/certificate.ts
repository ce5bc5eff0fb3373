// The server's certificate, which is renewed on disk while the server runs.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { sleep } from '../base/cancellation/index.js';
import { KubeError, messageOf } from '../base/errors/index.js';
import type { Clock } from '../base/time/index.js';

/** Polling works on every kind of volume, and through the symbolic links of a mounted Secret. */
const REREAD_EVERY_MS = 1000;
/** The two files are seldom written at one instant, so only a pair that stays unusable is worth a report. */
const FAILURES_TO_REPORT = 3;

/** A certificate and its private key, in PEM. */
interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** Reads `tls.crt` and `tls.key`, and throws unless they can be served. Resolves to `known` if they have not changed. */
export async function readKeyPair(folder: string, known?: KeyPair): Promise<KeyPair> {
  try {
    const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
    const [cert, key] = await Promise.all([read('tls.crt'), read('tls.key')]);
    if (cert === known?.cert && key === known.key) return known;
    // TLS itself takes an empty file, or a key of another type, and then fails each handshake.
    if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) throw new Error('they are not a pair');
    createSecureContext({ cert, key });
    return { cert, key };
  } catch (cause) {
    throw new KubeError('TLS', `Cannot serve tls.crt and tls.key in ${folder}: ${messageOf(cause)}`, { cause });
  }
}

/** Calls `onRenewed` with each usable pair that follows `first`, until `signal` aborts. Never rejects. */
export async function followKeyPair(
  folder: string,
  first: KeyPair,
  onRenewed: (pair: KeyPair) => void,
  { clock, report, signal }: { clock: Clock; report: (error: KubeError) => void; signal: AbortSignal },
): Promise<void> {
  for (let pair = first, failures = 0; ;) {
    try {
      await sleep(clock, REREAD_EVERY_MS, signal);
      const next = await readKeyPair(folder, pair);
      if (next !== pair) onRenewed(next);
      [pair, failures] = [next, 0];
    } catch (cause) {
      if (signal.aborted) return;
      if (++failures !== FAILURES_TO_REPORT) continue;
      report(new KubeError('TLS', `${messageOf(cause)}. The previous certificate is still served`, { cause }));
    }
  }
}
