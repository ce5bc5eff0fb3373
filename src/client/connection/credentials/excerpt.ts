import { stripVTControlCharacters } from 'node:util';

const LINES = 3;
const CHARACTERS = 400;

/**
 * The end of another program's complaint, fit for a message: on one line, without terminal escapes, and without
 * `secrets` or anything else that could be a credential. It errs on the side of hiding.
 */
export function excerpt(text: string, secrets: readonly string[] = []): string {
  const withoutKnown = secrets.reduce(
    (rest, secret) => (secret.length < 6 ? rest : rest.replaceAll(secret, '…')),
    text,
  );
  const lines = printable(withoutKnown)
    .replace(/-----BEGIN[^]*?(?:-----END[^\n]*|$)/g, '…')
    .replace(/((?:token|secret|password|key)\w*(?:["']\s*:|\s*=)\s*|(?:bearer|basic|password:) +)\S+/gi, '$1…')
    .replace(/[\w+/=~-]{8,}/g, (word) => (/\d|\w{32}/.test(word) ? '…' : word))
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  return lines.slice(-LINES).join(' ').slice(-CHARACTERS);
}

/** Text without the control characters that could drive a terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])\p{C}/gu, '');
}
