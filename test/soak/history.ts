import type { KubeObject, WatchEvent } from 'kube-informers';

export const keyOf = ({ metadata }: KubeObject) => `${metadata.namespace}/${metadata.name}`;
const versionOf = ({ metadata }: KubeObject) => Number(metadata.resourceVersion);

/** Replays one consumer's events, and reports each that a true history could not hold. */
export class History {
  readonly objects = new Map<string, KubeObject>();
  events = 0;
  readonly #report: (problem: string) => void;
  /** The last version heard of for each key, which outlasts a delete. */
  readonly #versions = new Map<string, number>();

  constructor(report: (problem: string) => void) {
    this.#report = report;
  }

  record(event: WatchEvent<KubeObject>): void {
    const key = keyOf(event.object);
    const problem = this.#problemWith(event, key);
    if (problem) this.#report(`${event.type} ${key} at version ${versionOf(event.object)}: ${problem}`);
    this.events++;
    this.#versions.set(key, versionOf(event.object));
    if (event.type === 'DELETED') this.objects.delete(key);
    else this.objects.set(key, event.object);
  }

  #problemWith(event: WatchEvent<KubeObject>, key: string): string | undefined {
    const known = this.objects.get(key);
    if (versionOf(event.object) < (this.#versions.get(key) ?? 0)) return 'a step back';
    if (event.type === 'ADDED') return known && 'it was added already';
    if (!known) return 'it was never added';
    if (known.metadata.uid !== event.object.metadata.uid) return 'it has another uid';
    if (event.type === 'DELETED') return undefined;
    if (versionOf(event.object) === versionOf(known)) return 'nothing changed';
    return versionOf(event.previous) === versionOf(known) ? undefined : '`previous` is not what was last heard';
  }
}
