// Turning bytes into strings. Short texts recur all over a list (times, nodes, addresses), and so are held once.

/** `count` is a power of two. */
const SHORT_TEXTS = { length: 32, count: 16_384 };

/** By a hash of their bytes. One that has the place of another replaces it. */
const shortTexts = new Array<string>(SHORT_TEXTS.count).fill('');

/** The text of the UTF-8 from `start` to `end`. */
export function textOf(bytes: Buffer, start: number, end: number): string {
  if (end - start > SHORT_TEXTS.length) return bytes.toString(undefined, start, end);
  let hash = 0;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) | 0;
  const place = (hash ^ (hash >>> 14)) & (SHORT_TEXTS.count - 1);
  const known = shortTexts[place] as string;
  return spells(bytes, start, end, known) ? known : (shortTexts[place] = bytes.toString(undefined, start, end));
}

/** Whether the bytes are ASCII, and those of `text`. */
export function spells(bytes: Buffer, start: number, end: number, text: string): boolean {
  if (text.length !== end - start) return false;
  for (let at = end - 1; at >= start; at--) {
    const byte = bytes[at] as number;
    if (byte >= 0x80 || byte !== text.charCodeAt(at - start)) return false;
  }
  return true;
}
