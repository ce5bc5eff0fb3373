// Small questions to the server, about what a watch does not tell. A probe is a consistent list of one item. It costs the
// server a read of one key from etcd, and gives its latest version, and the proof that it can still read.
import { endOfListIn, openWatch, shortWatch } from '../../client/watch-stream/index.js';
import { collectionRequest, versionIn, type Cluster, type Collection } from '../../client/cluster/index.js';
import { ApiError, hasCode } from '../../base/errors/index.js';
import { isObject } from '../../base/formats/index.js';
import { resourceName, type KubeObject } from '../../objects/resources/index.js';
import { fieldSelectorText } from '../../objects/selectors/index.js';
import type { Identity } from '../store/index.js';

/** The server may hold a request in its fairness queue for 15 s. */
const ANSWER_WITHIN_MS = 20_000;
const LATEST_VERSION_HOLDS_MS = 30_000;

/** The answer to a probe. */
export interface Probe {
  readonly version: string | undefined;
  /** The metadata of the item, if there is one. */
  readonly found: Partial<Identity> | undefined;
}

/** Sends the probes of one Reflector. One that gets no answer throws `STALLED`. */
export class Prober {
  readonly #cluster: Cluster;
  readonly #collection: Collection;
  #isAllowed = true;

  constructor(cluster: Cluster, collection: Collection) {
    this.#cluster = cluster;
    this.#collection = collection;
  }

  /** Lists just `object`, as it is now or as it was at the version `at`. */
  async probe(object: Identity | undefined, signal: AbortSignal, at?: string): Promise<Probe> {
    const one = narrowToOne(this.#collection, object);
    try {
      return await this.#list(one, at, signal);
    } catch (refusal) {
      if (at || !hasCode(refusal, 'FORBIDDEN')) throw refusal;
      // A user who may only watch can still have a streaming list, unless the server refuses that too.
      const probe = await this.#stream(one, signal).catch((error: unknown) => {
        if (!(error instanceof ApiError)) throw error;
      });
      if (probe) return probe;
      throw refusal;
    }
  }

  /** Whether the collection has changed after `version`. A second watch from there tells. */
  async hasChangesAfter(version: string, signal: AbortSignal): Promise<boolean> {
    const collection = { ...this.#collection, metadataOnly: true, mayFreeze: false };
    for await (const { type } of shortWatch(this.#cluster, collection, version, signal)) return type !== 'BOOKMARK';
    return false;
  }

  /** A version that the server had reached in the last half minute, unless it refuses. One probe serves a whole resource. */
  async latestVersion(signal: AbortSignal): Promise<string | undefined> {
    if (!this.#isAllowed) return undefined;
    const ask = (): Promise<Probe> =>
      this.probe(undefined, signal).catch((error: unknown) => {
        // The next turn then goes to a Reflector that may.
        if (hasCode(error, 'FORBIDDEN')) this.#isAllowed = false;
        throw error;
      });
    const question = `version of ${resourceName(this.#collection.resource)}`;
    try {
      return (await this.#cluster.answers.get(question, LATEST_VERSION_HOLDS_MS, signal, ask)).version;
    } catch (error) {
      if (hasCode(error, 'STALLED')) throw error;
      return undefined;
    }
  }

  async #list(one: Collection, at: string | undefined, signal: AbortSignal): Promise<Probe> {
    let found: Probe['found'];
    const query = { limit: 1, ...(at && { resourceVersion: at, resourceVersionMatch: 'Exact' }) };
    const request = { ...collectionRequest('list', one, query), answerWithinMs: ANSWER_WITHIN_MS };
    const metadata = await this.#cluster.client.list(request, signal, ({ value: item }) => {
      if (isObject(item) && isObject(item.metadata)) found = item.metadata;
    });
    return { version: versionIn(metadata), found };
  }

  async #stream(one: Collection, signal: AbortSignal): Promise<Probe | undefined> {
    let found: Probe['found'];
    const span = { sendInitialEvents: true, timeoutMs: ANSWER_WITHIN_MS };
    using events = await openWatch<KubeObject>(this.#cluster, one, span, signal);
    for await (const event of events) {
      if (event.type === 'ERROR') break;
      if (event.type !== 'BOOKMARK') found = event.type === 'DELETED' ? undefined : event.object.metadata;
      else if (endOfListIn(event.object)) return { version: endOfListIn(event.object), found };
    }
    return undefined;
  }
}

/**
 * One object of the collection, by default one that does not exist. With a name and a namespace the server reads a
 * single key from etcd, and otherwise all. The collection's own selectors stay, since a role may allow only them.
 */
export function narrowToOne(collection: Collection, object?: Identity): Collection {
  const { resource, namespace, fieldSelector } = collection;
  const hasName = /(^|,)metadata\.name=/.test(fieldSelector);
  const byName = hasName ? '' : fieldSelectorText({ 'metadata.name': object?.name ?? 'kube-informers-probe' });
  return {
    ...collection,
    namespace: object?.namespace ?? namespace ?? (resource.namespaced ? 'default' : undefined),
    fieldSelector: [fieldSelector, byName].filter(Boolean).join(','),
    metadataOnly: true,
  };
}
