import { AsyncLocalStorage } from 'node:async_hooks';
import { LRUCache } from 'lru-cache';
import type { Cluster, Write } from '../cluster/index.js';
import type { Status } from '../errors/index.js';
import { compareVersions, type KubeObject, type ObjectMeta } from '../resources/index.js';
import { abortable, type Scope } from '../cancellation/index.js';

/** The last write of a pipeline to one object. A deletion's answer may have no version. */
interface Mark extends Pick<ObjectMeta, 'resourceVersion' | 'generation'> {
  readonly depth: number;
}

const REMEMBERED = 10_000;

/** One for all engines, because before Node 24 each instance slows down every promise. */
const attempts = new AsyncLocalStorage<{ depth: number | undefined }>();

/** Knows which changes were made by pipelines, and so how many Operations in a row have triggered one another. */
export class Lineage {
  readonly #marks = new LRUCache<string, Mark>({ max: REMEMBERED });
  readonly #unanswered = new Set<Write>();

  constructor({ activity }: Cluster, scope: Scope) {
    activity.on('write', this.#onWrite);
    scope.defer(() => activity.off('write', this.#onWrite));
  }

  /** Runs an attempt of an Operation at `depth`, and notes what it applies or its functions write on this cluster. */
  async track<R>(depth: number, work: () => Promise<R>): Promise<R> {
    const attempt = { depth: depth as number | undefined };
    try {
      return await attempts.run(attempt, work);
    } finally {
      // A timer that a function has started keeps the context for good.
      attempt.depth = undefined;
    }
  }

  /** The depth of an Operation for `object`, which has been changing from `firstVersion` on. 0 if others changed it. */
  async depthOf(
    { kind, metadata }: KubeObject,
    firstVersion: string | undefined,
    signal: AbortSignal,
  ): Promise<number> {
    // The watch can tell of a write before the answer to it arrives.
    const racing = [...this.#unanswered].filter(
      ({ resource, name = metadata.name }) => resource.kind === kind && name === metadata.name,
    );
    await abortable(Promise.allSettled(racing.map(({ answer }) => answer)), signal);
    const mark = this.#marks.get(metadata.uid ?? '');
    if (!mark) return 0;
    const { resourceVersion = metadata.resourceVersion, generation } = mark;
    // A controller answers a new generation with a status, and the two changes are often merged.
    const isEcho =
      generation !== undefined &&
      generation === metadata.generation &&
      compareVersions(resourceVersion, firstVersion) >= 0;
    return resourceVersion === metadata.resourceVersion || isEcho ? mark.depth + 1 : 0;
  }

  readonly #onWrite = (write: Write): void => {
    const depth = attempts.getStore()?.depth;
    if (depth === undefined) return;
    this.#unanswered.add(write);
    const mark = (answer: Partial<Pick<KubeObject, 'metadata'> & Pick<Status, 'details'>>): void => {
      const { uid = answer.details?.uid, resourceVersion, generation }: Partial<ObjectMeta> = answer.metadata ?? {};
      if (uid) this.#marks.set(uid, { depth, resourceVersion, generation });
    };
    void write.answer.then(mark, () => undefined).finally(() => this.#unanswered.delete(write));
  };
}
