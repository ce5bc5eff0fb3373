import { isIP, isIPv4, isIPv6 } from 'node:net';

const matches = (pattern: RegExp) => (text: string) => pattern.test(text);
const uuid = (version: string, variant: string): RegExp =>
  new RegExp(`^X{8}-?X{4}-?${version}X{3}-?${variant}X{3}-?X{12}$`.replaceAll('X', '[\\da-f]'), 'i');

function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && (new Date(text).toJSON() as string | null)?.startsWith(text) === true;
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.split(/t/i);
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/i.test(time);
}

function isCidr(text: string): boolean {
  const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIPv4(address) ? 32 : 128);
}

/**
 * The formats of strings, by their names without dashes. Kubernetes reads them more loosely than JSON Schema does:
 * `/path` is a URI, and `3 days` a duration. A format that is not here is not checked.
 */
export const FORMATS: Readonly<Record<string, (text: string) => boolean>> = {
  byte: matches(/^(?=.)([a-z\d+/]{4})*([a-z\d+/]{2}==|[a-z\d+/]{3}=)?$/i),
  cidr: isCidr,
  date: isDate,
  datetime: isDateTime,
  duration: matches(/^[+-]?0$|\d\s*(ns|[uµm]?s|[mhdw]|hr|wk|(nano|micro|milli|sec|min|hour|day|week)[a-z]*)(?![a-z])/i),
  email: matches(/^([^\s@<>]+@[^\s@<>]+|.*<[^\s@<>]+@[^\s@<>]+>)$/),
  ipv4: isIPv4,
  ipv6: isIPv6,
  mac: matches(/^[\da-f]{2}([:-])[\da-f]{2}(\1[\da-f]{2}){4}((\1[\da-f]{2}){2})?$|^[\da-f]{4}(\.[\da-f]{4}){2,3}$/i),
  uri: matches(/^(\/|[a-z][a-z\d+.-]*:)/i),
  uuid: matches(uuid('X', 'X')),
  uuid3: matches(uuid('3', 'X')),
  uuid4: matches(uuid('4', '[89ab]')),
  uuid5: matches(uuid('5', '[89ab]')),
};
