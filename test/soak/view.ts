import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { ConfigMaps, type Informer, type KubeObject, type SharedInformerFactory } from 'kube-informers';
import type { Access } from '../support/access.js';
import { until } from '../support/until.js';
import { History, keyOf } from './history.js';
import { COLOURS, NAMESPACES } from './writer.js';

/** What a view watches. */
export interface Query {
  readonly labelSelector: string;
  readonly namespace?: string[];
  readonly metadataOnly?: boolean;
}

/** Enough for a delete and an add of every name. */
const TURNS_TO_HEAR_A_RELIST = 10;

const colourOf = (object: KubeObject) => object.metadata.labels?.colour;

/** One informer, with a listener and a slow iterator, and the checks that hold all three to the server. */
export class View {
  readonly informer: Informer<KubeObject, 'colour'>;
  /** How often the cache was compared with the server. */
  comparisons = 0;
  readonly #query: Query;
  readonly #access: Access;
  readonly #report: (problem: string) => void;
  readonly #heard = new History((problem) => this.#report(`listener: ${problem}`));
  readonly #iterated = new History((problem) => this.#report(`iterator: ${problem}`));

  constructor(informers: SharedInformerFactory, query: Query, access: Access, report: (problem: string) => void) {
    this.#query = query;
    this.#access = access;
    this.#report = (problem) => report(`${JSON.stringify(query)}: ${problem}`);
    this.informer = informers
      .informer(ConfigMaps, { ...query, indexes: { colour: colourOf } })
      .on('add', (object, key) => this.#heard.record({ type: 'ADDED', object, ...key }))
      .on('update', (object, previous, { resync, ...key }) =>
        this.#heard.record({ type: 'MODIFIED', object, previous, ...key }),
      )
      .on('delete', (object, details) => this.#heard.record({ type: 'DELETED', object, ...details }))
      .on('error', () => {});
    void this.#iterate();
  }

  get events(): number {
    return this.#heard.events;
  }

  get isLive(): boolean {
    return this.informer.status.state === 'live';
  }

  /** Whether the cache holds the markers that the writer gave this serial. */
  hasMarkers(serial: string): boolean {
    return NAMESPACES.every(
      (namespace) => this.informer.get('marker', { namespace })?.metadata.labels?.serial === serial,
    );
  }

  /** At any moment, even a stale cache must be the server's state at the version that it claims. */
  async checkClaim(): Promise<void> {
    const { state, resourceVersion } = this.informer.status;
    // Several namespaces are several watches, which have no version in common.
    if (state === 'syncing' || !resourceVersion || this.#query.namespace) return;
    const cached = this.informer.list();
    // The server may be down, or have compacted that version.
    const truth = await this.#list({ resourceVersion, resourceVersionMatch: 'Exact' }).catch(() => undefined);
    if (!truth) return;
    this.comparisons++;
    this.#compare(`the cache at version ${resourceVersion}`, cached, truth);
  }

  /** With the writer at rest: whatever has the latest markers must equal a fresh list, at the first look. */
  async checkSettled(serial: string): Promise<void> {
    const { informer } = this;
    const truth = await this.#list();
    try {
      await until('the cache', () => this.isLive && this.hasMarkers(serial));
      this.comparisons++;
      this.#compare('the cache', informer.list(), truth);
      for (const colour of COLOURS) {
        const expected = truth.filter((object) => colourOf(object) === colour);
        this.#compare(`the index for ${colour}`, informer.byIndex('colour', colour), expected);
      }
      // Listeners hear of a relist in slices, one in each turn of the event loop.
      for (let turn = 0; turn < TURNS_TO_HEAR_A_RELIST; turn++) await nextTurn();
      this.#compare("the listener's replay", [...this.#heard.objects.values()], truth);
      // A queue that merges events keeps no order between keys, so the markers prove nothing about it.
      await until('the iterator', () => this.#differences([...this.#iterated.objects.values()], truth).length === 0);
    } catch (error) {
      this.#report(`${(error as Error).message}; status ${JSON.stringify(informer.status)}`);
    }
  }

  async #iterate(): Promise<void> {
    for await (const event of this.informer.events()) {
      this.#iterated.record(event);
      // Now and then it falls so far behind that its events are merged.
      if (this.#iterated.events % 5000 === 0) await sleep(10_000, undefined, { ref: false });
    }
  }

  async #list(version = {}): Promise<KubeObject[]> {
    const { labelSelector, metadataOnly } = this.#query;
    const search = new URLSearchParams({ labelSelector, ...version });
    const { items } = await this.#access.request('GET', `/api/v1/configmaps?${search}`);
    const type = { apiVersion: 'v1', kind: 'ConfigMap' };
    return items.map((item: KubeObject) => ({ ...type, ...(metadataOnly ? { metadata: item.metadata } : item) }));
  }

  #compare(what: string, actual: KubeObject[], truth: KubeObject[]): void {
    const keys = this.#differences(actual, truth);
    if (keys.length > 0) this.#report(`${what} differs from the server in ${keys.length}, such as ${keys[0]}`);
  }

  #differences(actual: KubeObject[], truth: KubeObject[]): string[] {
    const expected = new Map(truth.map((object) => [keyOf(object), object]));
    const wrong = actual.filter((object) => {
      const isRight = isDeepStrictEqual(object, expected.get(keyOf(object)));
      expected.delete(keyOf(object));
      return !isRight;
    });
    return [...wrong.map(keyOf), ...expected.keys()];
  }
}
