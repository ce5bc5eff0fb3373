// Says on whose behalf a write is made. A reconcile and a leader's work each add to one async context, so that every
// write which they begin, however indirectly, keeps their rules without being passed anything.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { KubeError, Status } from '../../base/errors/index.js';
import type { KubeObject, ObjectName, Resource } from '../../objects/resources/index.js';
import { isAboutSecrets, type ApiRequest } from './request.js';

/** What the running code imposes on its writes. */
export interface WriteContext {
  /** The name of the controller whose reconcile is running, if it was given one. */
  readonly fieldManager?: string | undefined;
  readonly subject?: Subject | undefined;
  readonly term?: Term | undefined;
  /** Throws if the running code may not write at the moment. */
  readonly check?: (() => void) | undefined;
  /** Hears of each write as it is sent. */
  readonly onWrite?: ((server: string, write: Write) => void) | undefined;
}

/** The object that is being reconciled. */
export interface Subject {
  readonly server: string;
  /** Undefined for a value of a derived cache, which may be a copy of an object from anywhere. */
  readonly resource: Resource | undefined;
  /** Its newest known state. The reconcile's own writes move it on. */
  object: KubeObject;
  /** Has the conditions that the reconcile takes it to have: those that it was given, or has written last. */
  base: object;
  /** Whether its deletion is no news: the reconcile has asked for it, or is about it. */
  expectsDeletion: boolean;
  /** Whether the reconcile has read or written a Secret, so that what it throws may quote one. */
  sawSecrets: boolean;
  /** The controller's cached copy of any object: `null` if it has none, and undefined if it does not cache the kind. */
  cached(resource: Resource, name: ObjectName): KubeObject | null | undefined;
  /** Throws if the reconcile has asked for such children, and the answer did not cover that namespace. */
  checkNewChild(resource: Resource, namespace: string | undefined): void;
  /** Asks the server whether the object still exists. */
  exists(): Promise<boolean>;
  /** Ends the reconcile, since the object is gone. Returns the reason. */
  abandon(): KubeError;
}

/** One spell of holding a Lease. */
export interface Term {
  /** Aborts when the Lease is lost or about to be released. */
  readonly signal: AbortSignal;
  /** Aborts when the work is to stop, which may be earlier. */
  readonly workSignal: AbortSignal;
  /** Throws if the term is over. It looks at the clock, since a process that was frozen has not run its timers yet. */
  check(): void;
  /** Keeps the Lease from being released until the result is disposed of. */
  hold(): Disposable;
}

/** A write that has been sent. */
export interface Write {
  /** A request by path does not tell its kind. */
  readonly resource: Pick<Resource, 'group' | 'plural'> & Partial<Pick<Resource, 'kind'>>;
  /** Undefined for a cluster-scoped resource. */
  readonly namespace: string | undefined;
  /** Undefined where the server makes up the name, or where any object may be concerned. */
  readonly name: string | undefined;
  /** The server's answer. Without one, the write may have happened all the same. */
  readonly answer: Promise<KubeObject | Status>;
}

/** There is only one, because before Node 24 each instance slows down every promise. */
const storage = new AsyncLocalStorage<WriteContext>();

/** The context of the running code. */
export function writeContext(): WriteContext {
  return storage.getStore() ?? {};
}

/** Runs `work` in the present context, with `changes` made to it. */
export function withWriteContext<R>(changes: WriteContext, work: () => R): R {
  return storage.run({ ...storage.getStore(), ...changes }, work);
}

/**
 * Runs `work`, and calls `listener` for every write to the cluster's server that it begins before it ends.
 * Calls can be nested, and then each of them hears the write.
 */
export async function trackWrites<R>(
  cluster: { readonly server: string },
  listener: (write: Write) => void,
  work: () => Promise<R>,
): Promise<R> {
  const outer = writeContext().onWrite;
  let isRunning = true;
  const onWrite = (server: string, write: Write): void => {
    if (isRunning && server === cluster.server) listener(write);
    outer?.(server, write);
  };
  try {
    return await withWriteContext({ onWrite }, work);
  } finally {
    isRunning = false;
  }
}

/** Tells the running reconcile, if there is one, that `request` hands it a Secret. */
export function noteSecrets(request: ApiRequest): void {
  const subject = isAboutSecrets(request) ? storage.getStore()?.subject : undefined;
  if (subject) subject.sawSecrets = true;
}

/** The context whose rules `request` must keep. Reads keep none, nor do Events, which may tell why the work cannot go on. */
export function contextFor({ verb, target }: ApiRequest): WriteContext | undefined {
  if (verb === 'get' || verb === 'list' || verb === 'watch') return undefined;
  const isEvent =
    typeof target !== 'string' &&
    target.resource.plural === 'events' &&
    ['', 'events.k8s.io'].includes(target.resource.group);
  return isEvent ? undefined : storage.getStore();
}
