// A probe is a consistent list of one item. It costs the server a read of one key from etcd, and tells what no watch
// does: the server's latest version, and that it can still read.
import { collectionRequest, versionIn, type Cluster, type Collection } from '../cluster/index.js';
import { hasCode } from '../errors/index.js';
import { isObject, type JsonObject } from '../formats/index.js';
import { resourceName } from '../resources/index.js';
import { fieldSelectorText } from '../selectors/index.js';
import type { Identity } from '../store/index.js';
import { findingsOf } from './findings.js';

/** The server may hold a request in its fairness queue for 15 s. */
const ANSWER_WITHIN_MS = 20_000;
const LATEST_VERSION_HOLDS_MS = 30_000;

/** The answer to a probe. */
export interface Probe {
  readonly version: string | undefined;
  /** The metadata of the item, if there is one. */
  readonly found: JsonObject | undefined;
}

/** Sends the probes of one Reflector. One that gets no answer throws `STALLED`. */
export class Prober {
  readonly #cluster: Cluster;
  readonly #collection: Collection;
  #mayList = true;

  constructor(cluster: Cluster, collection: Collection) {
    this.#cluster = cluster;
    this.#collection = collection;
  }

  /** Lists just `object`, as it is now or as it was at the version `at`. */
  async probe(object: Identity | undefined, signal: AbortSignal, at?: string): Promise<Probe> {
    let found: JsonObject | undefined;
    const query = { limit: 1, ...(at && { resourceVersion: at, resourceVersionMatch: 'Exact' }) };
    const request = collectionRequest('list', narrowToOne(this.#collection, object), query);
    const metadata = await this.#cluster.client.list(
      { ...request, answerWithinMs: ANSWER_WITHIN_MS },
      signal,
      ({ value: item }) => {
        if (isObject(item) && isObject(item.metadata)) found = item.metadata;
      },
    );
    return { version: versionIn(metadata), found };
  }

  /** A version that the server had reached in the last half minute, unless it refuses. One probe serves a whole resource. */
  async latestVersion(signal: AbortSignal): Promise<string | undefined> {
    if (!this.#mayList) return undefined;
    const ask = (): Promise<Probe> =>
      this.probe(undefined, signal).catch((error: unknown) => {
        // The next turn then goes to a Reflector that may.
        if (hasCode(error, 'FORBIDDEN')) this.#mayList = false;
        throw error;
      });
    const question = `version of ${resourceName(this.#collection.resource)}`;
    try {
      return (await findingsOf(this.#cluster).share(question, LATEST_VERSION_HOLDS_MS, signal, ask)).version;
    } catch (error) {
      if (hasCode(error, 'STALLED')) throw error;
      return undefined;
    }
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
