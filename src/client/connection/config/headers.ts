import type { Fields } from './fields.js';

/** Request headers, with lower-case names. */
export type Headers = Readonly<Record<string, string | readonly string[]>>;

/** The `authorization` header for a user name and password. */
export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** The `authorization` header for a token, or `undefined` if it is empty or has a line break or the like inside. */
export function bearerAuthorization(token: string): string | undefined {
  const value = token.trim();
  return value && fitsHeader(value) ? `Bearer ${toHeaderValue(value)}` : undefined;
}

/** Options of `cluster.as()`: what else is known of the user. */
export interface ImpersonationOptions {
  /** The user's groups, as with kubectl's `--as-group`. */
  readonly groups?: readonly string[] | undefined;
  /** The user's uid, as with kubectl's `--as-uid`. */
  readonly uid?: string | undefined;
  /** Further facts for authorizers and webhooks, such as `{ scopes: ['view'] }`. */
  readonly extra?: Readonly<Record<string, readonly string[]>> | undefined;
}

/** The headers that make a request another user's. No text may hold a control character. */
export function impersonationHeaders(user: string, { uid, groups = [], extra = {} }: ImpersonationOptions): Headers {
  const headers: Record<string, string[]> = {};
  const add = (name: string, texts: readonly string[]): void => {
    for (const text of texts) (headers[`impersonate-${name}`] ??= []).push(toHeaderValue(text));
  };
  add('user', [user]);
  add('uid', uid === undefined ? [] : [uid]);
  add('group', groups);
  for (const [key, values] of Object.entries(extra)) add(`extra-${toHeaderName(key)}`, values);
  return headers;
}

/** The headers for a user's `as`, `as-uid`, `as-groups` and `as-user-extra`. */
export function readImpersonation(entry: Fields): Headers {
  const checked = (key: string, texts: (string | undefined)[]): string[] =>
    texts
      .filter((text) => text !== undefined)
      .map((text) => {
        if (!entry.has('as')) throw entry.invalid(key, 'needs "as", the user to impersonate');
        if (fitsHeader(text.trim())) return text.trim();
        throw entry.invalid(key, 'must not hold a line break or another control character');
      });
  const [user] = checked('as', [entry.text('as')]);
  const [uid] = checked('as-uid', [entry.text('as-uid')]);
  const groups = checked('as-groups', entry.texts('as-groups'));
  const extras = entry.map('as-user-extra');
  const extra = Object.fromEntries(extras.keys.map((key) => [key, checked('as-user-extra', extras.texts(key))]));
  return user === undefined ? {} : impersonationHeaders(user, { uid, groups, extra });
}

function fitsHeader(text: string): boolean {
  return !/[^\t\x20-\x7e\x80-\uffff]/.test(text);
}

/** Node writes a header's characters as single bytes, and the server reads them as UTF-8. */
function toHeaderValue(text: string): string {
  return Buffer.from(text).toString('latin1');
}

/** The server undoes the percent-encoding of what a header's name cannot hold. */
function toHeaderName(key: string): string {
  const escape = (text: string): string => Buffer.from(text).toString('hex').replace(/../g, '%$&');
  return key.replace(/[^\w.-]+/g, escape).toLowerCase();
}
