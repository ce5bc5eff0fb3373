// What a scenario can do on the real node.
import { setTimeout as sleep } from 'node:timers/promises';
import { Events, Pods, type AnyObject, type Cluster, type Event, type Informer, type Pod } from 'kube-informers';
import type { SharedInformerFactory } from 'kube-informers';
import { until } from '../../support/until.js';
import type { RealNode } from '../machine/index.js';

/** A manifest without a namespace. */
export type Manifest = { apiVersion: string; kind: string; metadata: { name: string } } & Record<string, unknown>;

/** One scenario's namespace. Its ways to wait do not use the waits, which are what is being tested. */
export class Stage {
  readonly node: RealNode;
  /** Starts the wait that the scenario is about. */
  readonly beginWait: () => void;
  readonly #cluster: Cluster;
  readonly #namespace: string;
  readonly #pods: Informer<Pod>;
  readonly #events: Informer<Event>;

  constructor(node: RealNode, informers: SharedInformerFactory, namespace: string, beginWait: () => void) {
    this.node = node;
    this.beginWait = beginWait;
    this.#cluster = informers.cluster;
    this.#namespace = namespace;
    this.#pods = informers.informer(Pods, { namespace });
    this.#events = informers.informer(Events, { namespace });
  }

  async apply(manifest: Manifest): Promise<void> {
    const resource = await this.#cluster.resolve({ apiVersion: manifest.apiVersion, kind: manifest.kind });
    await this.#cluster
      .api(resource)
      .apply(manifest as AnyObject, { namespace: this.#namespace, fieldManager: 'scenario' });
  }

  /** Applies the workload, and starts to wait for it, as a deploy script does. */
  async deploy(workload: Manifest): Promise<void> {
    await this.apply(workload);
    this.beginWait();
  }

  pause(seconds: number): Promise<void> {
    return sleep(seconds * 1000);
  }

  /** Resolves when the JSON of some pod matches all the patterns. */
  untilPod(...patterns: RegExp[]): Promise<void> {
    const matches = (pod: Pod) => patterns.every((pattern) => pattern.test(JSON.stringify([pod.spec, pod.status])));
    return until(`a pod with ${patterns.join(' and ')}`, () => this.#pods.list().some(matches), 240_000);
  }

  /** Resolves when events with a matching message have happened so many times. */
  async untilEvent(pattern: RegExp, times = 1): Promise<void> {
    await this.#events.synced();
    const matching = () => this.#events.list().filter(({ message = '' }) => pattern.test(message));
    return until(`${pattern}`, () => matching().reduce((sum, { count = 1 }) => sum + count, 0) >= times, 240_000);
  }

  /** Resolves when no pod of the namespace is left. */
  untilNoPods(): Promise<void> {
    return until('the pods to be gone', () => this.#pods.list().length === 0);
  }
}
