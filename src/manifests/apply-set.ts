// The record of a deployed set: an ApplySet (KEP-3659), whose parent is a ConfigMap. It names the kinds and namespaces in
// which members may be, so it grows before they do and shrinks after them. It is also the lock that keeps two deploys
// of one name apart. This is a stored format, which docs/manifests.md describes.
import { createHash, randomUUID } from 'node:crypto';
import { show } from '../base/arguments/index.js';
import { sleep } from '../base/cancellation/index.js';
import { hasCode, KubeError } from '../base/errors/index.js';
import { IF_ABSENT, type Cluster } from '../client/cluster/index.js';
import { SET_LABEL, type Member } from '../declared/index.js';
import {
  annotationOf,
  ConfigMaps,
  groupKind,
  type AnyObject,
  type ConfigMap,
  type Resource,
} from '../objects/resources/index.js';
import type { Patience } from './patience.js';

const ID = 'applyset.kubernetes.io/id';
const TOOLING = 'applyset.kubernetes.io/tooling';
const KINDS = 'applyset.kubernetes.io/contains-group-kinds';
const NAMESPACES = 'applyset.kubernetes.io/additional-namespaces';
/** `TOKEN COUNT`, while a deploy writes. The count goes up with each renewal. */
const LOCK = 'kube-informers/deploying';
const TOOL = 'kube-informers/';

/** A deploy writes a member only this soon after a renewal of its lock. */
export const RENEW_MS = 3000;
/** A lock that has stood still for so long is that of a deploy that has died. */
const ABANDONED_MS = 10_000;
const POLL_MS = 500;

/** Where members may be. */
interface Extent {
  readonly kinds: readonly string[];
  /** Besides the parent's own. */
  readonly namespaces: readonly string[];
}

/** One deploy's view of a set's record. Each write is conditional on the record as it was last seen. */
export class ApplySet {
  readonly id: string;
  readonly #cluster: Cluster;
  readonly #name: string;
  readonly #parent: { readonly name: string; readonly namespace: string };
  readonly #token = randomUUID();
  #stored: ConfigMap | undefined;
  #planned: Extent | undefined;
  #renewals = 0;
  #renewedAt = -Infinity;
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(cluster: Cluster, name: string, namespace: string) {
    this.#cluster = cluster;
    this.#name = name;
    this.#parent = { name: `applyset.${name}`, namespace };
    const hash = createHash('sha256').update(`${this.#parent.name}.${namespace}.ConfigMap.`).digest('base64url');
    this.id = `applyset-${hash}-v1`;
  }

  /** Whether the set has been deployed. */
  get exists(): boolean {
    return this.#stored !== undefined;
  }

  /** Whether this deploy has taken the lock. */
  get isHeld(): boolean {
    return annotationOf(this.#stored, LOCK).startsWith(this.#token);
  }

  /** Reads the record. */
  async read(patience: Patience): Promise<void> {
    this.#stored = await patience.attempt(() => this.#get(patience.signal));
    const isOurs =
      this.#stored?.metadata.labels?.[ID] === this.id && annotationOf(this.#stored, TOOLING).startsWith(TOOL);
    if (!this.#stored || isOurs) return;
    const { name, namespace } = this.#parent;
    throw new KubeError('NOT_OWNED', `The ConfigMap ${namespace}/${name} is not a record of ours. Choose another name`);
  }

  /** Rejects if another deploy is writing. Only its next renewal tells it from one that has died. */
  async checkFree(patience: Patience): Promise<void> {
    const lock = annotationOf(this.#stored, LOCK);
    for (let waitedMs = 0; lock && waitedMs < ABANDONED_MS; waitedMs += POLL_MS) {
      await sleep(this.#cluster.clock, POLL_MS, patience.signal);
      await this.read(patience);
      if (annotationOf(this.#stored, LOCK) !== lock) throw this.#rivalry();
    }
  }

  /** The objects that have the set's label. A kind is read in the version in which it is `declared`, if that is served. */
  async members(declared: readonly Member[], patience: Patience): Promise<Member[]> {
    const { kinds, namespaces } = this.#extent;
    const resources = new Map(declared.map(({ resource }) => [groupKind(resource), resource]));
    const list = async (resource: Resource): Promise<Member[]> => {
      const places = resource.namespaced ? [this.#parent.namespace, ...namespaces] : [undefined];
      const options = { labelSelector: { [SET_LABEL]: this.id }, signal: patience.signal };
      const api = this.#cluster.api(resource as Resource<AnyObject>);
      const lists = await Promise.all(
        places.map((namespace) => patience.attempt(() => api.list({ ...options, namespace }))),
      );
      return lists.flatMap(({ items }) => items.map((object) => ({ resource, object })));
    };

    const found: Member[][] = [];
    const others: string[] = [];
    for (const kind of kinds) {
      const resource = resources.get(kind);
      const members =
        resource &&
        (await list(resource).catch((error: unknown) =>
          hasCode(error, 'TYPE_MISSING') ? undefined : Promise.reject(error),
        ));
      if (members) found.push(members);
      else others.push(kind);
    }
    for (const resource of await this.#find(others, patience)) found.push(await list(resource));
    return found.flat();
  }

  /** Has the record cover these objects too, from the next `hold` on. */
  include(declared: readonly Member[]): void {
    this.#planned = this.#extentOf(declared, this.#planned ?? this.#extent);
  }

  /** Takes or renews the lock, and grows the record. Call it before each write of a member. */
  hold(signal: AbortSignal): Promise<void> {
    return this.#inTurn(async () => {
      const extent = this.#planned ?? this.#extent;
      const isFresh = this.isHeld && this.#cluster.clock.now() - this.#renewedAt < RENEW_MS;
      if (!isFresh || !this.#states(extent)) await this.#write(extent, `${this.#token} ${++this.#renewals}`, signal);
    });
  }

  /** Gives up the lock. Given all the members that remain, the record shrinks to them, and goes if there are none. */
  release(remaining: readonly Member[] | undefined, signal: AbortSignal): Promise<void> {
    return this.#inTurn(async () => {
      const extent = remaining ? this.#extentOf(remaining, { kinds: [], namespaces: [] }) : this.#extent;
      if (extent.kinds.length === 0) await this.#delete(signal);
      else if (annotationOf(this.#stored, LOCK) || !this.#states(extent)) await this.#write(extent, undefined, signal);
    });
  }

  get #extent(): Extent {
    const listIn = (key: string): string[] => annotationOf(this.#stored, key).split(',').filter(Boolean);
    return { kinds: listIn(KINDS), namespaces: listIn(NAMESPACES) };
  }

  #extentOf(members: readonly Member[], base: Extent): Extent {
    const sorted = (words: readonly string[]): string[] => [...new Set(words)].sort();
    const namespaces = members.flatMap(({ object }) => object.metadata.namespace ?? []);
    return {
      kinds: sorted([...base.kinds, ...members.map(({ resource }) => groupKind(resource))]),
      namespaces: sorted([...base.namespaces, ...namespaces]).filter((one) => one !== this.#parent.namespace),
    };
  }

  #states(extent: Extent): boolean {
    return JSON.stringify(extent) === JSON.stringify(this.#extent);
  }

  /** The resources of those kinds that are still served. A kind whose CRD has gone has no members either. */
  async #find(kinds: readonly string[], patience: Patience): Promise<Resource[]> {
    if (kinds.length === 0) return [];
    const paths = kinds.map((kind) => (kind.includes('.') ? `/apis/${kind.slice(kind.indexOf('.') + 1)}/` : '/api/v1'));
    // A group that does not answer matters only if members may be in it.
    const onError = (error: KubeError): void => {
      if (paths.some((path) => error.message.includes(path))) throw error;
    };
    const served = await patience.attempt(() => this.#cluster.resources({ onError, signal: patience.signal }));
    return kinds.flatMap((kind) => served.findLast((resource) => groupKind(resource) === kind) ?? []);
  }

  async #write({ kinds, namespaces }: Extent, lock: string | undefined, signal: AbortSignal): Promise<void> {
    const annotations = {
      [TOOLING]: `${TOOL}v1`,
      [KINDS]: kinds.join(),
      ...(namespaces.length > 0 && { [NAMESPACES]: namespaces.join() }),
      ...(lock && { [LOCK]: lock }),
    };
    const { uid, resourceVersion = IF_ABSENT } = this.#stored?.metadata ?? {};
    const metadata = { ...this.#parent, uid, resourceVersion, labels: { [ID]: this.id }, annotations };
    const sentAt = this.#cluster.clock.now();
    try {
      this.#stored = await this.#cluster
        .api(ConfigMaps)
        .apply({ metadata }, { fieldManager: this.#name, force: true, signal });
      this.#renewedAt = sentAt;
    } catch (error) {
      if (!hasCode(error, 'CONFLICT')) throw error;
      // The other writer may have been an earlier try of ours, whose answer was lost.
      const latest = await this.#get(signal);
      const holder = annotationOf(latest, LOCK);
      if (!latest || !(holder.startsWith(this.#token) || (!lock && !holder && this.isHeld))) {
        this.#stored = undefined;
        throw this.#rivalry();
      }
      this.#stored = latest;
      if (holder) await this.#write({ kinds, namespaces }, lock, signal);
    }
  }

  async #delete(signal: AbortSignal): Promise<void> {
    const { name, namespace } = this.#parent;
    const { uid, resourceVersion } = this.#stored?.metadata ?? {};
    const options = { namespace, preconditions: { uid, resourceVersion }, ignoreNotFound: true, signal };
    if (this.#stored) await this.#cluster.api(ConfigMaps).delete(name, options);
    this.#stored = undefined;
  }

  #get(signal: AbortSignal): Promise<ConfigMap | undefined> {
    const { name, namespace } = this.#parent;
    return this.#cluster.api(ConfigMaps).get(name, { namespace, ignoreNotFound: true, signal });
  }

  /** A renewal must not overtake the deploy's own write of the record. */
  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#lastWrite.then(work);
    this.#lastWrite = done.catch(() => undefined);
    return done;
  }

  #rivalry(): KubeError {
    return new KubeError(
      'CONFLICT',
      `Another deploy of ${show(this.#name)} ran at the same time. Try again when it has ended`,
    );
  }
}
