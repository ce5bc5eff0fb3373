import { decodeText } from '../../../base/formats/index.js';
import type { Fields } from './fields.js';
import { readText, showPath } from './read-file.js';

/** Certificates or a key, in a file or in the kubeconfig itself. */
export interface PemSource {
  /** Its name in a message. */
  readonly name: string;
  /** Its text as it is now. */
  read(): Promise<string>;
}

/** Reads the field `key`, which names a file, or its twin `key-data`. */
export function readPemSource(fields: Fields, key: string): PemSource | undefined {
  const dataKey = `${key}-data`;
  const file = fields.file(key);
  const data = fields.text(dataKey);
  if (file && data) throw fields.invalid(key, `cannot be combined with ${dataKey}. Remove one`);
  if (file) {
    const role = fields.locate(key);
    return { name: `${showPath(file)} (${role})`, read: () => readText(file, role, 'INVALID_CONFIG') };
  }
  if (data === undefined) return undefined;
  refuseRedacted(fields, dataKey);
  if (/[^A-Za-z\d+/=\s]/.test(data)) throw fields.invalid(dataKey, 'must be a PEM file encoded as base64');
  return { name: fields.locate(dataKey), read: () => Promise.resolve(decodeText(Buffer.from(data, 'base64'))) };
}

/** Throws if a field holds what `kubectl config view` prints in place of a secret. */
export function refuseRedacted(fields: Fields, key: string): void {
  if (/^(?:REDACTED|DATA\+OMITTED)$/.test(fields.text(key) ?? '')) {
    throw fields.invalid(key, 'was left out by `kubectl config view`. Run that with --raw');
  }
}
