/**
 * A file's text, without its byte-order mark. Besides UTF-8 it reads UTF-16, which a PowerShell redirect writes.
 * With `fatal`, it throws for bytes that are neither.
 */
export function decodeText(bytes: Uint8Array, { fatal = false } = {}): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding, { fatal }).decode(bytes);
}
