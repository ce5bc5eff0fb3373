import { collectionRequest, versionIn, type Cluster, type Collection } from '../cluster/index.js';
import { hasCode, isPermanent, KubeError } from '../errors/index.js';
import { isObject, type JsonObject } from '../formats/index.js';
import { compareVersions, resourceName } from '../resources/index.js';
import { fieldSelectorText } from '../selectors/index.js';
import type { Identity } from '../store/index.js';
import { findingsOf } from './findings.js';

/** The server may hold a request in its fairness queue for 15 s. */
const ANSWER_WITHIN_MS = 20_000;
const LATEST_VERSION_HOLDS_MS = 30_000;

/** What a cache held at one time. If it held any write that the server has lost, then also that of its newest object. */
export interface Checkpoint {
  readonly position: string;
  readonly witness: Identity | undefined;
}

/** Where the server stands, beside a cache. */
export interface Standing {
  readonly hasRewound: boolean;
  /** Its latest version, if it said. */
  readonly version: string | undefined;
}

/** The answer to a list of just the witness. */
interface Probe {
  readonly version: string | undefined;
  readonly found: JsonObject | undefined;
}

/**
 * Finds out whether the server has lost history that the cache holds, as after etcd is restored from a snapshot. A watch
 * cannot tell: the server accepts a version that it has not reached, and carries on from there once new writes pass it.
 */
export class RewindCheck {
  readonly #cluster: Cluster;
  readonly #collection: Collection;
  /** Kept until there is a verdict on it, since later events may come from the server that went back. */
  #unverified: Checkpoint | undefined;
  #mayList = true;

  constructor(cluster: Cluster, collection: Collection) {
    this.#cluster = cluster;
    this.#collection = collection;
  }

  /** Whether an earlier check is still without a verdict. */
  get isPending(): boolean {
    return this.#unverified !== undefined;
  }

  /** A list has replaced all that the cache held. */
  forget(): void {
    this.#unverified = undefined;
  }

  /** A version that the server had reached in the last half minute, if it says. One read serves a whole resource. */
  latestVersion(signal: AbortSignal): Promise<string | undefined> {
    if (!this.#mayList) return Promise.resolve(undefined);
    const ask = (): Promise<Probe> =>
      this.#probe(undefined, {}, signal).catch((error: unknown) => {
        // The next turn then goes to a Reflector that may.
        if (hasCode(error, 'FORBIDDEN')) this.#mayList = false;
        throw error;
      });
    const question = `version of ${resourceName(this.#collection.resource)}`;
    return findingsOf(this.#cluster)
      .share(question, LATEST_VERSION_HOLDS_MS, signal, ask)
      .then(
        ({ version }) => version,
        () => undefined,
      );
  }

  /**
   * One consistent list of one item answers two questions. Is the server behind the position? And, in case it has caught
   * up since, does it know the witness? A check that fails finds no rewind, and stays pending if a retry can help.
   * But one that gets no answer throws: a server that cannot read has no changes to send either.
   */
  async run(current: Checkpoint, signal: AbortSignal): Promise<Standing> {
    const checkpoint = (this.#unverified ??= current);
    let now: Probe | undefined;
    try {
      now = await this.#probe(checkpoint.witness, {}, signal);
      const isBehind = compareVersions(now.version, current.position) < 0;
      const hasRewound = isBehind || (await this.#hasLost(checkpoint, now, signal));
      if (!hasRewound) this.forget();
      return { hasRewound, version: now.version };
    } catch (error) {
      signal.throwIfAborted();
      if (hasCode(error, 'STALLED')) throw error;
      if (hasCode(error, 'EXPIRED') || (error instanceof KubeError && isPermanent(error))) this.forget();
      return { hasRewound: false, version: now?.version };
    }
  }

  async #hasLost(checkpoint: Checkpoint, now: Probe, signal: AbortSignal): Promise<boolean> {
    const { position, witness } = checkpoint;
    // A server that ignores the field selector answers with some other object.
    if (!witness || (now.found && now.found.name !== witness.name)) return false;
    const isWitness = ({ found }: Probe): boolean =>
      found?.uid === witness.uid && found?.resourceVersion === witness.resourceVersion;
    if (isWitness(now)) return false;
    if (now.version === position || compareVersions(versionIn(now.found), position) <= 0) return true;
    // The witness has changed or gone since, as it may. What counts is what it was at our position.
    const then = await this.#probe(witness, { resourceVersion: position, resourceVersionMatch: 'Exact' }, signal);
    return then.version === position && !isWitness(then);
  }

  async #probe(witness: Identity | undefined, query: Record<string, string>, signal: AbortSignal): Promise<Probe> {
    let found: JsonObject | undefined;
    const request = collectionRequest('list', narrowToOne(this.#collection, witness), { limit: 1, ...query });
    const metadata = await this.#cluster.client.list(
      { ...request, answerWithinMs: ANSWER_WITHIN_MS },
      signal,
      ({ value: item }) => {
        if (isObject(item) && isObject(item.metadata)) found = item.metadata;
      },
    );
    return { version: versionIn(metadata), found };
  }
}

/**
 * One object of the collection, by default one that does not exist. With a name and a namespace the server reads a
 * single key from etcd, and otherwise all. The collection's own selectors stay, since a role may allow only them.
 */
export function narrowToOne(collection: Collection, object?: Identity): Collection {
  const byName = fieldSelectorText({ 'metadata.name': object?.name ?? 'kube-informers-probe' });
  const anyNamespace = collection.resource.namespaced ? 'default' : undefined;
  return {
    ...collection,
    namespace: object?.namespace ?? collection.namespace ?? anyNamespace,
    fieldSelector: [...new Set([collection.fieldSelector, byName])].filter(Boolean).join(','),
    metadataOnly: true,
  };
}
