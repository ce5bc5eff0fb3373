import { isObject, type JsonObject } from '../../base/formats/index.js';
import { keyOf, type ObjectName } from '../../objects/resources/index.js';
import type { Client } from './client.js';
import { collectionError, collectionRequest, versionIn, withType, type Collection } from './collection.js';

/** The page size that client-go and kubectl use. */
export const PAGE_SIZE = 500;
/** A page may be empty, or the same as an earlier one, but a list that goes on like this is not getting anywhere. */
const MAX_IDLE_PAGES = 100;

/** How to read a list. */
interface PagerOptions {
  /** Without it, the server sends everything in one response. */
  readonly pageSize: number | undefined;
  /** Stops after this many items, though the list may go on. */
  readonly limit?: number | undefined;
  /** The token at which an earlier list stopped. */
  readonly after?: string | undefined;
  /** Hears the token at which this list stopped, if `limit` ended it. */
  readonly onLimit?: (token: string) => void;
  readonly answerWithinMs?: number;
  readonly signal: AbortSignal | undefined;
  /** Called before each request. */
  readonly onRequest?: () => void;
}

/**
 * Reads a consistent list, page by page, and hands over each item as it arrives. Resolves to the list's version.
 * If it throws, the items so far are no list at all, and must be discarded.
 */
export async function readList(
  client: Client,
  collection: Collection,
  { pageSize, limit, after, onLimit, answerWithinMs, signal, onRequest }: PagerOptions,
  onItem: (item: JsonObject, isShared: boolean) => void,
): Promise<string | undefined> {
  const tokens = new Set<string>();
  let token = after;
  let wanted = limit ?? Infinity;
  let version: string | undefined;
  const lastKeys = new Set<string | undefined>([undefined]);
  let idlePages = 0;
  for (;;) {
    const request = collectionRequest('list', collection, {
      limit: wanted < (pageSize ?? Infinity) ? wanted : pageSize,
      continue: token,
    });
    let last: JsonObject | undefined;
    onRequest?.();
    const metadata = await client.list({ ...request, answerWithinMs }, signal, ({ value, isShared }) => {
      last = withType(collection, isObject(value) ? value : {});
      wanted--;
      onItem(last, isShared);
    });
    // Should a server's pages differ in version, only a watch from the first one misses nothing.
    version ??= versionIn(metadata);
    if (typeof metadata.continue !== 'string' || metadata.continue === '') return version;

    token = metadata.continue;
    if (wanted <= 0) {
      onLimit?.(token);
      return version;
    }
    const lastKey = isObject(last?.metadata) ? keyOf(last.metadata as unknown as ObjectName) : undefined;
    idlePages = lastKeys.has(lastKey) ? idlePages + 1 : 0;
    lastKeys.add(lastKey);
    if (tokens.has(token) || idlePages > MAX_IDLE_PAGES) {
      throw collectionError('PROTOCOL', 'list', collection, 'its pages never come to an end');
    }
    tokens.add(token);
  }
}
