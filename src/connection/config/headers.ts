import type { Fields } from './fields.js';

/** Request headers, with lower-case names. */
export type Headers = Readonly<Record<string, string | readonly string[]>>;

/** The `authorization` header for a user name and password. */
export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** The `authorization` header for a token, or `undefined` if it is empty or has a line break or the like inside. */
export function bearerAuthorization(token: string): string | undefined {
  const value = toHeaderValue(token.trim());
  return value ? `Bearer ${value}` : undefined;
}

/** The headers for a user's `as`, `as-uid`, `as-groups` and `as-user-extra`. */
export function readImpersonation(user: Fields): Headers {
  const headers: Record<string, string[]> = {};
  const add = (name: string, key: string, texts: (string | undefined)[]): void => {
    for (const text of texts.filter((text) => text !== undefined)) {
      if (!user.has('as')) throw user.invalid(key, 'needs "as", the user to impersonate');
      const value = toHeaderValue(text.trim());
      if (value === undefined) throw user.invalid(key, 'must not hold a line break or another control character');
      (headers[`impersonate-${name}`] ??= []).push(value);
    }
  };
  add('user', 'as', [user.text('as')]);
  add('uid', 'as-uid', [user.text('as-uid')]);
  add('group', 'as-groups', user.texts('as-groups'));
  const extra = user.map('as-user-extra');
  for (const key of extra.keys) add(`extra-${toHeaderName(key)}`, 'as-user-extra', extra.texts(key));
  return headers;
}

/** Node writes a header's characters as single bytes, and the server reads them as UTF-8. */
function toHeaderValue(text: string): string | undefined {
  const bytes = Buffer.from(text).toString('latin1');
  return /[^\t\x20-\x7e\x80-\xff]/.test(bytes) ? undefined : bytes;
}

/** The server undoes the percent-encoding of what a header's name cannot hold. */
function toHeaderName(key: string): string {
  const escape = (text: string): string => Buffer.from(text).toString('hex').replace(/../g, '%$&');
  return key.replace(/[^\w.-]+/g, escape).toLowerCase();
}
