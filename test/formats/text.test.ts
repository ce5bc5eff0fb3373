import { expect, test } from 'vitest';
import { decodeText } from '../../src/base/formats/index.js';

const text = 'name: Zoë 🚀\r\n';

test.each([
  ['UTF-8', Buffer.from(text)],
  ['UTF-8 with a byte-order mark', Buffer.from(`\uFEFF${text}`)],
  ['little-endian UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('%s gives the same text', (_, bytes) => {
  expect(decodeText(bytes)).toBe(text);
});
