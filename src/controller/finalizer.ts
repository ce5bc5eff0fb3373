// A controller's finalizer: it goes on before the first reconcile, and comes off after `cleanup`.
//
// An object may stop matching the controller's selectors while it has the finalizer. Such a stray is left as it is until
// it is deleted, and then gets its `cleanup` after all. But another instance of the program, with other selectors, may
// have taken it on. So a controller that selects notes in an annotation that it is the holder.
import { randomUUID } from 'node:crypto';
import { hasCode, KubeError } from '../base/errors/index.js';
import { toQuery, type Informer, type Query, type SharedInformerFactory } from '../caches/informer/index.js';
import { keyOf, resourceName, type KubeObject, type ObjectName, type Resource } from '../objects/resources/index.js';
import { isMet, parseFieldSelector, parseLabelSelector, type FieldSelector } from '../objects/selectors/index.js';
import type { Definition } from './definition.js';
import { holderOf, holdStateOf, setFinalizer, type FinalizerChange } from './helpers/finalizers.js';
import type { ControllerLog } from './log.js';
import { shardOf } from './shard.js';

/** How long an instance has to claim an object whose annotation does not tell who holds it. */
const CLAIM_WITHIN_MS = 5000;

/** The parts of a run that a finalizer needs. */
export interface FinalizerParts {
  readonly definition: Definition;
  readonly informers: SharedInformerFactory;
  /** The informer of the controller's own objects. */
  readonly primary: Informer;
  readonly signal: AbortSignal;
  readonly log: ControllerLog;
  readonly enqueue: (object: ObjectName) => void;
}

/** The finalizer `name`, in one run of a controller. */
export class Finalizer {
  readonly name: string;
  readonly #parts: FinalizerParts;
  readonly #resource: Resource;
  /** The selectors that an object can leave. */
  readonly #query: Query<unknown>;
  /** The selected fields that no object can change, so that every stray has them too. */
  readonly #fixedFields: Readonly<Record<string, string>>;
  /** The annotation's value: the controller and its selectors. Undefined if no object can leave it. */
  readonly #holder: string | undefined;
  /** The value during `cleanup`. Instances may differ only in their `filter`, and then share a `#holder`. */
  readonly #cleaner: string | undefined;
  /** The uids that it has taken from another holder. It does that once, or two that overlap would never stop. */
  readonly #takenOver = new Set<string | undefined>();
  /** Since when each stray has been seen waiting, by key. */
  readonly #waitingSince = new Map<string, number>();
  #waiting: Informer | undefined;
  /** Whether any object has the finalizer, or is going to. */
  #isInUse = false;

  constructor(name: string, parts: FinalizerParts) {
    const { definition, primary } = parts;
    const { namespace, namespaceSelector, labelSelector, fieldSelector, filter } = definition.options;
    this.name = name;
    this.#parts = parts;
    this.#resource = primary.resource;
    const query = toQuery(primary.resource, { namespace, namespaceSelector, labelSelector, fieldSelector, filter });
    const { requirements } = parseFieldSelector(query.fieldSelector);
    const fixed = requirements.filter((requirement) => isFixed(requirement, primary.resource));
    this.#fixedFields = Object.fromEntries(fixed.map(({ field, value }) => [field, value]));
    this.#query = fixed.length === requirements.length ? { ...query, fieldSelector: '' } : query;
    this.#holder = describeHolder(definition.name, this.#query);
    this.#cleaner = filter ? `${this.#holder ?? ''} (cleaning up, ${randomUUID()})` : this.#holder;
    primary.on('delete', ({ metadata }) => this.#takenOver.delete(metadata.uid));
  }

  /** Whether an object can leave the controller's selectors. */
  get canHaveStrays(): boolean {
    return this.#holder !== undefined;
  }

  /** Begins to look for strays, if there can be any. `onlyIfInUse` ends that again if no object has the finalizer. */
  start({ onlyIfInUse = false } = {}): void {
    this.#isInUse ||= !onlyIfInUse;
    if (this.canHaveStrays && !this.#waiting) this.#watch(undefined);
  }

  /** Whether an object has this finalizer. */
  isOn({ metadata }: KubeObject): boolean {
    return metadata.finalizers?.includes(this.name) ?? false;
  }

  /** The metadata of the stray of that name, if it waits for this controller's `cleanup`. */
  stray(name: ObjectName): KubeObject | undefined {
    const object = this.#waiting?.cache.entry(name)?.object;
    return object && this.#mayClean(object) ? object : undefined;
  }

  /** How long a stray's `cleanup` must wait for another instance to claim it. Undefined if it is not due at all. */
  delayFor(stray: KubeObject): number | undefined {
    if (!this.#mayClean(stray)) return undefined;
    if (holderOf(stray, this.name) === this.#cleaner) return 0;
    const now = this.#parts.informers.cluster.clock.now();
    return Math.max(0, (this.#waitingSince.get(keyOf(stray.metadata)) ?? now) + CLAIM_WITHIN_MS - now);
  }

  /** Makes this controller the holder of a selected object. Resolves to its new state, unless it cannot be held. */
  async hold(object: KubeObject, signal: AbortSignal): Promise<KubeObject | undefined> {
    const { uid, deletionTimestamp } = object.metadata;
    const present = holderOf(object, this.name);
    const wanted = deletionTimestamp ? this.#cleaner : this.#holder;
    const holder = present !== undefined && this.#takenOver.has(uid) ? present : wanted;
    const held = await this.#set(object, { isWanted: true, holder, signal });
    if (present !== undefined && present !== holder) this.#takenOver.add(uid);
    const expected = deletionTimestamp ? 'waiting' : 'held';
    return held && holdStateOf(held, this.name) === expected ? held : undefined;
  }

  /** Takes the finalizer off, unless another instance has taken the object on since. Resolves to its new state. */
  release(object: KubeObject, signal: AbortSignal): Promise<KubeObject | undefined> {
    return this.#set(object, { isWanted: false, signal });
  }

  #set(object: KubeObject, change: FinalizerChange): Promise<KubeObject | undefined> {
    return setFinalizer(this.#parts.informers.cluster, this.#resource, object, this.name, change);
  }

  /** Receives the metadata of every object, and keeps only those that wait for this finalizer. */
  #watch(namespaceSelector: string | undefined): void {
    const { informers, primary, signal, log, enqueue } = this.#parts;
    const { namespaces: namespace } = this.#query;
    const { optional } = primary.shared.query;
    const where = { namespace, namespaceSelector, fieldSelector: this.#fixedFields, optional };
    const filter = (object: KubeObject): boolean => {
      this.#isInUse ||= this.isOn(object);
      return this.#mayBeHolder(object);
    };
    const waiting = informers.informer(this.#resource, { ...where, metadataOnly: true, filter, signal });
    this.#waiting = waiting;
    waiting.on('add', ({ metadata }) => {
      this.#waitingSince.set(keyOf(metadata), informers.cluster.clock.now());
      if (!primary.cache.entry(metadata)) enqueue(metadata);
    });
    waiting.on('delete', ({ metadata }) => {
      this.#waitingSince.delete(keyOf(metadata));
      // The run then forgets what it knew of the stray.
      if (!primary.cache.entry(metadata)) enqueue(metadata);
    });
    waiting.on('status', ({ state }) => {
      if (state !== 'live') return;
      if (!this.#isInUse) {
        waiting.stop();
        this.#waiting = undefined;
      } else if (namespaceSelector !== undefined) {
        const problem = `Objects in a namespace that stops matching keep the finalizer ${this.name}`;
        const advice = `To clean them up, let the controller watch, get and patch ${resourceName(this.#resource)} everywhere`;
        log.warning(new KubeError('FORBIDDEN', `${problem}. ${advice}`));
      }
    });
    waiting.on('error', (error) => {
      const canNarrow = namespaceSelector !== this.#query.namespaceSelector && waiting.status.state === 'syncing';
      if (!canNarrow || !hasCode(error, 'FORBIDDEN')) {
        log.error(error);
        return;
      }
      waiting.stop();
      this.#watch(this.#query.namespaceSelector);
    });
  }

  /** Whether an object waits for this finalizer, and is not known to be another shard's or instance's. */
  #mayBeHolder(object: KubeObject): boolean {
    const { shard } = this.#parts.definition.options;
    if (holdStateOf(object, this.name) !== 'waiting') return false;
    if (shard && shardOf(object.metadata, shard.count) !== shard.index) return false;
    return [undefined, this.#holder, this.#cleaner].includes(holderOf(object, this.name));
  }

  /**
   * An object from version 0.1 names no holder. It passes for a stray if it has lost the label that selected it. Another
   * value of that label, or another namespace or field, is how instances are told apart.
   */
  #mayClean(object: KubeObject): boolean {
    if (!this.#mayBeHolder(object)) return false;
    if (holderOf(object, this.name) !== undefined) return true;
    const { labels = {}, namespace } = object.metadata;
    const { requirements = [] } = parseLabelSelector(this.#query.labelSelector);
    const hasOtherValue = requirements.some((needed) => Object.hasOwn(labels, needed.key) && !isMet(needed, labels));
    const isWatched = this.#parts.primary.shared.inCluster(undefined).covers(namespace);
    return isWatched && !hasOtherValue && !this.#query.fieldSelector;
  }
}

/** Whether an object that meets the requirement always will. Otherwise each node's agent would watch every pod. */
function isFixed({ field, operator, value }: FieldSelector['requirements'][number], resource: Resource): boolean {
  const isBinding = resourceName(resource) === 'pods' && field === 'spec.nodeName' && value !== '';
  return operator === '=' && (isBinding || field === 'metadata.name' || field === 'metadata.namespace');
}

/** This is stored, so it must not change: `sites, labels tier=web`. Undefined for a query that no object can leave. */
function describeHolder(controller: string, query: Query<unknown>): string | undefined {
  const { namespaceSelector, labelSelector, fieldSelector, filter } = query;
  const selectors = [
    namespaceSelector && `namespaces ${namespaceSelector}`,
    labelSelector && `labels ${labelSelector}`,
    fieldSelector && `fields ${fieldSelector}`,
    filter && 'filtered',
  ].filter(Boolean);
  return selectors.length > 0 ? [controller, ...selectors].join(', ') : undefined;
}
