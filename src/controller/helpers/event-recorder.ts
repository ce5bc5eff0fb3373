import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { checkCluster, type Cluster } from '../../client/cluster/index.js';
import { checkArgument, checkOptions, is } from '../../base/arguments/index.js';
import { hasCode, isPermanent, type KubeError } from '../../base/errors/index.js';
import { Events } from '../../objects/resources/builtin.js';
import type { KubeObject, Manifest, ObjectOf } from '../../objects/resources/index.js';
import { exponentialBackoff, formatTimestamp } from '../../base/time/index.js';
import { Scope } from '../../base/cancellation/index.js';
import { warnUnlessLogged } from '../log.js';
import { WorkQueue } from '../queue/work-queue.js';
import { checkStored } from './object.js';

/** Options of an {@link EventRecorder}. */
export interface EventRecorderOptions {
  /** Who reports: the `From` column of `kubectl describe`. */
  readonly component: string;
}

/** One Event, and all the occurrences that it stands for. */
interface Series {
  readonly fixed: Manifest<ObjectOf<typeof Events>> & { readonly metadata: { name: string; namespace: string } };
  latest: { readonly count: number; readonly message: string; readonly lastTimestamp: string };
  writtenCount: number;
  writes: number;
  nextWriteAt: number;
}

const REMEMBERED = 4096;
/** Further messages for one object and reason share one Event, as in client-go. */
const DISTINCT_MESSAGES = 10;
const LONGEST_MESSAGE = 1024;
const ATTEMPTS = 8;
const CLOSE_WITHIN_MS = 5000;

/**
 * Writes the Events that `kubectl describe` shows. It works in the background, so a reconcile neither waits for an Event
 * nor fails with one. A repeat raises the count of the first Event, in writes that slow down to one a minute.
 * After ten different messages for one object and reason, further ones share an Event. A message is cut at 1,024 characters.
 */
export class EventRecorder implements AsyncDisposable {
  readonly #cluster: Cluster;
  readonly #component: string;
  readonly #queue: WorkQueue;
  readonly #scope: Scope;
  readonly #series = new LRUCache<string, Series>({ max: REMEMBERED });
  readonly #messages = new LRUCache<string, Set<string>>({ max: REMEMBERED });

  constructor(cluster: Cluster, options: EventRecorderOptions) {
    checkCluster(cluster);
    checkOptions(options, { component: is.checkedLater });
    checkArgument('component', options.component, is.string);
    const { clock } = cluster;
    this.#cluster = cluster;
    this.#component = options.component;
    this.#queue = new WorkQueue({ clock, backoff: { initialMs: 500 } });
    this.#scope = new Scope(cluster.signal);
    this.#scope.defer(() => void this.#queue.shutdown());
    void this.#work();
  }

  /** Records something that went as it should. `reason` is one word, such as `Scaled`. */
  normal(object: KubeObject, reason: string, message: string): void {
    this.#record(object, 'Normal', reason, message);
  }

  /** Records something that needs attention. `reason` is one word, such as `InvalidSpec`. */
  warning(object: KubeObject, reason: string, message: string): void {
    this.#record(object, 'Warning', reason, message);
  }

  /** Writes what is still unwritten, for at most 5 s, and ignores whatever is recorded later. */
  async close(): Promise<void> {
    using scope = this.#scope;
    scope.deadline(this.#cluster.clock, CLOSE_WITHIN_MS, () => undefined);
    for (const [key, series] of this.#series) if (series.writtenCount < series.latest.count) this.#queue.add(key);
    await this.#queue.shutdown({ drain: true });
  }

  /** Closes the recorder at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #record(object: KubeObject, type: string, reason: string, text: string): void {
    checkStored('object', object);
    checkArgument('reason', reason, is.string);
    checkArgument('message', text, is.string);
    const { clock } = this.#cluster;
    const topic = JSON.stringify([object.metadata.uid, type, reason]);
    const messages = this.#messages.get(topic) ?? new Set();
    const short = text.slice(0, LONGEST_MESSAGE);
    if (messages.size < DISTINCT_MESSAGES) this.#messages.set(topic, messages.add(short));
    const [key, message] = messages.has(short)
      ? [`${topic}:${short}`, short]
      : [topic, `(combined from similar events): ${short}`];

    const lastTimestamp = formatTimestamp(clock.date());
    const series = this.#series.get(key) ?? this.#begin(object, type, reason, lastTimestamp);
    series.latest = { count: series.latest.count + 1, message, lastTimestamp };
    this.#series.set(key, series);
    this.#queue.add(key, { delayMs: Math.max(0, series.nextWriteAt - clock.now()) });
  }

  #begin({ apiVersion, kind, metadata }: KubeObject, type: string, reason: string, firstTimestamp: string): Series {
    const { name, namespace, uid, resourceVersion } = metadata;
    // Some kinds allow names that an Event cannot have.
    const stem =
      name
        .slice(0, 200)
        .toLowerCase()
        .match(/[a-z\d]+/g)
        ?.join('-') ?? 'event';
    return {
      fixed: {
        // The server wants the Events of an object without a namespace in `default`.
        metadata: { name: `${stem}.${randomBytes(8).toString('hex')}`, namespace: namespace ?? 'default' },
        involvedObject: { apiVersion, kind, name, namespace, uid, resourceVersion },
        type,
        reason,
        firstTimestamp,
        source: { component: this.#component },
        reportingComponent: this.#component,
      },
      latest: { count: 0, message: '', lastTimestamp: firstTimestamp },
      writtenCount: 0,
      writes: 0,
      nextWriteAt: 0,
    };
  }

  async #work(): Promise<void> {
    for (let key; (key = await this.#queue.take()) !== undefined;) {
      const series = this.#series.peek(key);
      try {
        if (series && series.writtenCount < series.latest.count) await this.#write(series);
        this.#queue.done(key);
      } catch (thrown) {
        if (this.#scope.signal.aborted) this.#queue.done(key);
        else this.#onFailure(key, thrown as KubeError);
      }
    }
  }

  async #write(series: Series): Promise<void> {
    const { fixed, latest } = series;
    const api = this.#cluster.api(Events);
    const where = { namespace: fixed.metadata.namespace, signal: this.#scope.signal };
    const create = (): Promise<unknown> => api.create({ ...fixed, ...latest }, where);
    const patch = (): Promise<unknown> => api.patch(fixed.metadata.name, latest, where);
    const [expected, otherwise] = series.writtenCount === 0 ? [create, patch] : [patch, create];
    series.nextWriteAt = this.#cluster.clock.now() + exponentialBackoff(++series.writes, 250, 60_000);
    try {
      await expected();
    } catch (error) {
      // The answer to the creation was lost, or the Event has expired since.
      if (!hasCode(error, 'ALREADY_EXISTS', 'NOT_FOUND')) throw error;
      await otherwise();
    }
    series.writtenCount = latest.count;
  }

  #onFailure(key: string, error: KubeError): void {
    // A namespace that is being deleted, or is gone, takes no Events, and nobody is left to read them.
    const isMoot = error.code === 'NOT_FOUND' || error.message.includes('because it is being terminated');
    if (!isMoot && !isPermanent(error) && this.#queue.failures(key) < ATTEMPTS - 1) {
      this.#queue.retry(key);
      return;
    }
    this.#queue.done(key);
    this.#cluster.logger.warn(
      { component: this.#component, code: error.code },
      `An Event was dropped. ${error.message}`,
    );
    if (!isMoot) warnUnlessLogged(this.#cluster, error, this);
  }
}
