import type { Writable } from 'node:stream';
import { stringifyJson, type JsonObject } from '../../base/formats/index.js';
import { CustomResourceDefinitions, Events, resourceName } from '../../objects/resources/index.js';
import { every, type Clock } from '../../base/time/index.js';
import { Scope } from '../../base/cancellation/index.js';
import { isKind } from './kinds.js';
import { forbiddenOption, requireVersion } from './list.js';
import { isTrue, numberIn, type TestRequest } from './request.js';
import { Failure } from './status.js';
import { withMetadata, type StorageChange, type Storage } from './storage.js';
import type { View } from './view.js';

/** What a server's watches can do. */
interface WatchFeatures {
  readonly streamingLists: boolean;
  readonly bookmarks: boolean;
}

const BOOKMARK_EVERY_MS = 60_000;
const LAST_BOOKMARK_BEFORE_MS = 2_000;

/** Serves watches. */
export class Watches {
  readonly #storage: Storage;
  readonly #clock: Clock;
  readonly #features: WatchFeatures;
  readonly #open = new Set<Writable>();

  constructor(storage: Storage, clock: Clock, features: WatchFeatures) {
    this.#storage = storage;
    this.#clock = clock;
    this.#features = features;
  }

  /** How many are open. */
  get size(): number {
    return this.#open.size;
  }

  /**
   * Throws for a watch that is refused, and otherwise writes its events to the body that `accept` returns.
   * `garble` is asked about each object's event, and may replace its text.
   */
  serve(view: View, query: TestRequest['query'], accept: () => Writable, garble: (frame: string) => string): void {
    this.#check(query);
    const storage = this.#storage;
    const version = numberIn(query, 'resourceVersion');
    const timeoutMs = numberIn(query, 'timeoutSeconds') * 1000;
    const isStreamingList = isTrue(query.sendInitialEvents);

    const body = accept();
    const scope = new Scope();
    this.#open.add(body.once('close', scope.abort));
    scope.defer(() => {
      this.#open.delete(body);
      body.end();
    });
    const send = (type: string, object: unknown): void => {
      const frame = stringifyJson({ type, object });
      body.write(`${type === 'BOOKMARK' || type === 'ERROR' ? frame : garble(frame)}\n`);
    };
    const bookmark = (annotations?: JsonObject): void => {
      if (!isTrue(query.allowWatchBookmarks) || storage.revision < version) return;
      send('BOOKMARK', view.bookmark({ resourceVersion: String(storage.revision), annotations }));
    };
    const report = (change: StorageChange): void => {
      const event = change.revision > version && isKind(change.resource, view.kind) && eventFor(view, change);
      if (event) send(event.type, view.object(event.object));
      if (endsKind(view, change)) scope.abort();
    };

    try {
      if (isStreamingList) requireVersion(storage, query);
      if (isStreamingList || (version === 0 && query.sendInitialEvents === undefined)) {
        for (const object of storage.list(view.kind).filter(view.matches)) send('ADDED', view.object(object));
        if (isStreamingList) bookmark({ 'k8s.io/initial-events-end': 'true' });
      } else if (version > 0) storage.changesAfter(view.kind, version).forEach(report);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      send('ERROR', error.status);
      scope.abort();
    }
    scope.defer(storage.subscribe(report));
    if (timeoutMs > 0) scope.defer(this.#clock.after(timeoutMs, scope.abort));
    // Bookmarks come from the watch cache, which a real server does not keep for Events.
    if (!this.#features.bookmarks || isKind(view.kind, Events)) return;
    scope.defer(every(this.#clock, BOOKMARK_EVERY_MS, bookmark));
    if (timeoutMs > LAST_BOOKMARK_BEFORE_MS) {
      scope.defer(this.#clock.after(timeoutMs - LAST_BOOKMARK_BEFORE_MS, () => bookmark()));
    }
  }

  #check({ sendInitialEvents, resourceVersionMatch }: TestRequest['query']): void {
    const refuse = (problem: string): Failure => forbiddenOption('resourceVersionMatch', problem);
    if (sendInitialEvents === undefined) {
      if (resourceVersionMatch) throw refuse('forbidden for watch unless sendInitialEvents is provided');
    } else if (!this.#features.streamingLists) {
      const problem = 'sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled';
      throw forbiddenOption('sendInitialEvents', problem);
    } else if (resourceVersionMatch !== 'NotOlderThan') {
      throw refuse('sendInitialEvents requires setting resourceVersionMatch to NotOlderThan');
    }
  }
}

/** An object that leaves the selection is DELETED as it last matched, at the version of the write that took it out. */
function eventFor(
  view: View,
  { revision, before, after }: StorageChange,
): { type: string; object: JsonObject } | undefined {
  const matched = before !== undefined && view.matches(before);
  if (after && view.matches(after)) return { type: matched ? 'MODIFIED' : 'ADDED', object: after };
  if (matched) return { type: 'DELETED', object: withMetadata(before, { resourceVersion: String(revision) }) };
  return undefined;
}

function endsKind({ kind }: View, { resource, before, after }: StorageChange): boolean {
  return !after && isKind(resource, CustomResourceDefinitions) && before?.metadata.name === resourceName(kind);
}
