// Finds pipelines that trigger themselves. An Operation's depth is the number of Operations in a row that led to it,
// each triggered by what the one before wrote.
import { LRUCache } from 'lru-cache';
import type { Write } from '../client/cluster/index.js';
import type { Status } from '../base/errors/index.js';
import { compareVersions, type KubeObject, type ObjectMeta } from '../objects/resources/index.js';
import { abortable } from '../base/cancellation/index.js';

/** The last write of a pipeline to one object. A deletion's answer may have no version. */
interface LastWrite extends Pick<ObjectMeta, 'resourceVersion' | 'generation'> {
  readonly depth: number;
}

/** Remembers what pipelines have written, and at which depth. */
export class TriggerDepths {
  readonly #lastWrites = new LRUCache<string, LastWrite>({ max: 10_000 });
  readonly #unanswered = new Set<Write>();

  /** Takes note of a write by an Operation at `depth`. */
  note(write: Write, depth: number): void {
    this.#unanswered.add(write);
    const onAnswer = (answer: Partial<Pick<KubeObject, 'metadata'> & Pick<Status, 'details'>>): void => {
      const { uid = answer.details?.uid, resourceVersion, generation }: Partial<ObjectMeta> = answer.metadata ?? {};
      if (uid) this.#lastWrites.set(uid, { depth, resourceVersion, generation });
    };
    void write.answer.then(onAnswer, () => undefined).finally(() => this.#unanswered.delete(write));
  }

  /** The depth of an Operation for `object`, which has been changing from `firstVersion` on. 0 if others changed it. */
  async depthOf(object: KubeObject, firstVersion: string | undefined, signal: AbortSignal): Promise<number> {
    const { kind, metadata } = object;
    // The watch can tell of a write before the answer to it arrives.
    const racing = [...this.#unanswered].filter(
      ({ resource, name = metadata.name }) => resource.kind === kind && name === metadata.name,
    );
    await abortable(Promise.allSettled(racing.map(({ answer }) => answer)), signal);
    const lastWrite = this.#lastWrites.get(metadata.uid ?? '');
    if (!lastWrite) return 0;
    const { resourceVersion = metadata.resourceVersion, generation, depth } = lastWrite;
    // A controller answers a new generation with a status, and the two changes are often merged.
    const isSameGeneration =
      generation !== undefined &&
      generation === metadata.generation &&
      compareVersions(resourceVersion, firstVersion) >= 0;
    return resourceVersion === metadata.resourceVersion || isSameGeneration ? depth + 1 : 0;
  }
}
