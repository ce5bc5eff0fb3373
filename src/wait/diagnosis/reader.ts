import type { Cluster } from '../../client/cluster/index.js';
import { hasCode, messageOf } from '../../base/errors/index.js';
import { Events, type Event, type KubeObject, type ReplicaSet, type Resource } from '../../objects/resources/index.js';
import { groupBy } from '../group-by.js';
import { isOwnedBy } from '../revisions.js';
import type { EndedRun } from './cause.js';
import { timeOf } from './events.js';

const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
/** The server cuts off the end, which matters most, so this is only a guard against a log without line breaks. */
const MOST_LOG_BYTES = 4 * 1024 * 1024;

/** The reads of one diagnosis. Each is made once, and gives undefined if it fails. */
export class Reader {
  readonly #cluster: Cluster;
  readonly #signal: AbortSignal;
  readonly #listsWholeNamespaces: boolean;
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(cluster: Cluster, signal: AbortSignal, listsWholeNamespaces: boolean) {
    this.#cluster = cluster;
    this.#signal = signal;
    this.#listsWholeNamespaces = listsWholeNamespaces;
  }

  /** A workload's ReplicaSets or pods. None if they cannot be read. */
  async ownedBy<T extends KubeObject>(owner: KubeObject, resource: Resource<T>): Promise<T[]> {
    const { selector } = (owner as ReplicaSet).spec ?? {};
    if (!selector) return [];
    const query = {
      namespace: owner.metadata.namespace,
      labelSelector: this.#listsWholeNamespaces ? undefined : selector,
    };
    const list = await this.#once([resource.plural, query], (signal) =>
      this.#cluster.api(resource).list({ ...query, signal }),
    );
    return list?.items.filter((object) => isOwnedBy(object, owner)) ?? [];
  }

  /** The latest first. */
  async eventsAbout({ metadata: { namespace, uid } }: KubeObject, fieldSelector: string): Promise<Event[] | undefined> {
    const byUid = await this.#once([Events.plural, namespace, fieldSelector], async (signal) => {
      const { items } = await this.#cluster.api(Events).list({ namespace, fieldSelector, signal });
      return groupBy(
        items.sort((a, b) => timeOf(b) - timeOf(a)),
        ({ involvedObject }) => involvedObject.uid,
      );
    });
    return byUid && (byUid.get(uid) ?? []);
  }

  /** Whether a Secret or ConfigMap exists in a pod's namespace. Its data is not asked for. */
  exists(pod: KubeObject, plural: string, name: string): Promise<boolean | undefined> {
    const path = pathBeside(pod, plural, name);
    return this.#once(path, async (signal) => {
      try {
        await this.#cluster.request(path, { accept: METADATA_ONLY, signal });
        return true;
      } catch (error) {
        if (hasCode(error, 'NOT_FOUND')) return false;
        throw error;
      }
    });
  }

  /** The end of the log of a run of one of a workload's pods. */
  log(workload: KubeObject, { pod, container, isPrevious }: EndedRun, lines: number): Promise<string | undefined> {
    const path = `${pathBeside(workload, 'pods', pod)}/log`;
    const query = { container, previous: isPrevious || undefined, tailLines: lines, limitBytes: MOST_LOG_BYTES };
    return this.#once([path, query], (signal) => this.#cluster.request(path, { query, responseType: 'text', signal }));
  }

  #once<T>(question: unknown, read: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const key = JSON.stringify(question);
    const giveUp = (error: unknown): void =>
      this.#cluster.logger.debug({}, `A diagnosis is incomplete: ${messageOf(error)}`);
    if (!this.#answers.has(key)) this.#answers.set(key, read(this.#signal).catch(giveUp));
    return this.#answers.get(key) as Promise<T | undefined>;
  }
}

function pathBeside({ metadata: { namespace = '' } }: KubeObject, plural: string, name: string): string {
  return `/api/v1/namespaces/${encodeURIComponent(namespace)}/${plural}/${encodeURIComponent(name)}`;
}
