import {
  collectionRequest,
  versionIn,
  withType,
  type Cluster,
  type Collection,
  type OpenWatch,
} from '../cluster/index.js';
import type { Decoded } from '../codec/index.js';
import { KubeError, type ApiError, type Status } from '../../base/errors/index.js';
import { isObject } from '../../base/formats/index.js';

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
export type EventStream<T> = OpenWatch<RawEvent<T>>;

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
  return await cluster.client.watch(
    { ...request, ...deadlines },
    signal,
    (frame, refusal) => toEvent(frame, collection, refusal) as RawEvent<T>,
  );
}

/** The version of a streaming list, if this bookmark is the one that ends it. */
export function endOfListIn({ metadata }: Bookmark): string | undefined {
  const version = versionIn(metadata);
  return version && metadata.annotations?.['k8s.io/initial-events-end'] === 'true' ? version : undefined;
}

function toEvent(
  { value, isShared }: Decoded,
  collection: Collection,
  refusal: (status: unknown) => ApiError,
): unknown {
  const { type, object } = isObject(value) ? value : { type: undefined, object: undefined };
  if (isObject(object)) {
    // Whatever the event is called, a Status is never one of the watched objects.
    const isStatus = object.kind === 'Status' && object.apiVersion === 'v1';
    if (type === 'ERROR' || isStatus) return { type: 'ERROR', object, error: refusal(object) };
    if (type === 'BOOKMARK') return { type, object };
    if (type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED') {
      const typed = withType(collection, object);
      return isShared ? { type, object: typed, isShared } : { type, object: typed };
    }
  }
  throw new KubeError('PROTOCOL', 'the server sent something that is not a watch event');
}
