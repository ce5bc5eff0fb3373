import { expect } from './wire.js';

/** The seconds of the years 1 to 9999, which are all that RFC 3339 has room for. The very first is Go's zero. */
const SECONDS = { zero: -62_135_596_800, last: 253_402_300_799 };
const RECENT_COUNT = 256;

/** An object has the same few times over and over, so they are held once. */
const recent = Array.from({ length: RECENT_COUNT }, () => ({ seconds: NaN, text: '' }));
/** `toISOString` takes several times as long, and V8 would keep what is cut and joined from it as four strings. */
const draft = Buffer.from('0000-00-00T00:00:00Z');

/** A Unix time as RFC 3339, in whole seconds. */
export function formatTime(seconds: number): string {
  const place = recent[seconds & (RECENT_COUNT - 1)] as (typeof recent)[number];
  if (place.seconds === seconds) return place.text;
  expect(seconds > SECONDS.zero && seconds <= SECONDS.last);
  const date = new Date(seconds * 1000);
  writeDigits(date.getUTCFullYear(), 0, 4);
  writeDigits(date.getUTCMonth() + 1, 5, 7);
  writeDigits(date.getUTCDate(), 8, 10);
  writeDigits(date.getUTCHours(), 11, 13);
  writeDigits(date.getUTCMinutes(), 14, 16);
  writeDigits(date.getUTCSeconds(), 17, 19);
  place.seconds = seconds;
  return (place.text = draft.toString('latin1'));
}

/** Adds six decimals to a time from {@link formatTime}. */
export function withMicroseconds(time: string, nanos: number): string {
  expect(nanos >= 0 && nanos < 1e9);
  return `${time.slice(0, -1)}.${String(Math.floor(nanos / 1000)).padStart(6, '0')}Z`;
}

function writeDigits(value: number, start: number, end: number): void {
  for (let at = end - 1, rest = value; at >= start; at--, rest = Math.floor(rest / 10)) draft[at] = 0x30 + (rest % 10);
}
