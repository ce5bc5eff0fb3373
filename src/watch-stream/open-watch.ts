import {
  collectionError,
  collectionRequest,
  withType,
  type Cluster,
  type Collection,
  type OpenWatch,
} from '../cluster/index.js';
import type { Decoded } from '../codec/index.js';
import type { ApiError, Status } from '../errors/index.js';
import { isObject } from '../formats/index.js';

/** The version up to which the server has sent every change. */
export interface Bookmark {
  readonly metadata: {
    readonly resourceVersion: string;
    readonly annotations?: Readonly<Record<string, string>>;
  };
}

/** An event as the server sends it. An ERROR event ends the watch; `error` is its Status as an exception. */
export type RawEvent<T> =
  | {
      readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
      readonly object: T;
      /** @internal Whether the decoder has frozen the object, and shared its parts. */
      readonly isShared?: true;
    }
  | { readonly type: 'BOOKMARK'; readonly object: Bookmark }
  | { readonly type: 'ERROR'; readonly object: Status; readonly error: ApiError };

/** Where a watch starts, and how long it lasts. */
export interface WatchSpan {
  readonly resourceVersion?: string | undefined;
  readonly sendInitialEvents?: boolean | undefined;
  readonly timeoutMs: number;
  /** Whether a proxy holds the response back until the first event, or the end. */
  readonly headersAreHeld?: boolean;
}

/** The events of a watch that the server has accepted. Disposing of it closes the watch. */
export interface EventStream<T> extends AsyncIterable<RawEvent<T>>, Disposable {}

/** The server may hold a request in its fairness queue for 15 s. */
const ACCEPT_WITHIN_MS = 20_000;
/** A watch that is still silent this long after the server should have ended it is dead. */
const GRACE_MS = 5_000;

/** Sends one watch request, and resolves when the server has accepted it. */
export async function openWatch<T>(
  cluster: Cluster,
  collection: Collection,
  { resourceVersion, sendInitialEvents, timeoutMs, headersAreHeld }: WatchSpan,
  signal: AbortSignal | undefined,
): Promise<EventStream<T>> {
  const timeoutSeconds = Math.ceil(timeoutMs / 1000);
  const request = collectionRequest('watch', collection, {
    watch: true,
    allowWatchBookmarks: true,
    resourceVersion,
    timeoutSeconds: Number.isSafeInteger(timeoutSeconds) ? timeoutSeconds : undefined,
    ...(sendInitialEvents && { sendInitialEvents, resourceVersionMatch: 'NotOlderThan' }),
  });
  const silenceMs = timeoutSeconds * 1000 + GRACE_MS;
  const deadlines = { answerWithinMs: headersAreHeld ? silenceMs : ACCEPT_WITHIN_MS, silenceMs };
  const watch = await cluster.client.watch({ ...request, ...deadlines }, signal);
  return {
    async *[Symbol.asyncIterator]() {
      for await (const frame of watch.frames) {
        // One chunk holds many events, and none may follow an abort.
        signal?.throwIfAborted();
        cluster.signal.throwIfAborted();
        yield toEvent(frame, collection, watch) as RawEvent<T>;
      }
    },
    [Symbol.dispose]: () => watch[Symbol.dispose](),
  };
}

function toEvent({ value, isShared }: Decoded, collection: Collection, watch: OpenWatch): unknown {
  const { type, object } = isObject(value) ? value : { type: undefined, object: undefined };
  if (isObject(object)) {
    // Whatever the event is called, a Status is never one of the watched objects.
    const isStatus = object.kind === 'Status' && object.apiVersion === 'v1';
    if (type === 'ERROR' || isStatus) return { type: 'ERROR', object, error: watch.refusal(object) };
    if (type === 'BOOKMARK') return { type, object };
    if (type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED') {
      return { type, object: withType(collection, object), ...(isShared && { isShared }) };
    }
  }
  throw collectionError('PROTOCOL', 'watch', collection, 'the server sent something that is not a watch event');
}
