// What the library does, published on `node:diagnostics_channel` for tracers and profilers. Subscribers find a channel
// by its name, so names and messages are public. A message is built only if somebody listens, and holds no credential
// and no object's content.
import { channel, tracingChannel, type TracingChannel } from 'node:diagnostics_channel';
import type { KubeError } from '../errors/index.js';

/** One HTTP request, from when it is sent until its response begins. Traced as `kube-informers:request`. */
export interface RequestMessage {
  /** The server's address. */
  readonly server: string;
  readonly method: string;
  /** The path and the query. */
  readonly path: string;
  /** What RBAC calls the request, such as `list` or `watch`. */
  readonly verb: string;
  /** Such as `pods` or `deployments.apps/status`. Undefined for a request by path. */
  readonly resource: string | undefined;
  /** Set when the response begins. */
  statusCode?: number;
  /** Set if the request fails or is refused. */
  readonly error?: unknown;
}

/** One reconcile. Traced as `kube-informers:reconcile`; its requests are made in its async context. */
export interface ReconcileMessage {
  /** The controller's name. */
  readonly controller: string;
  /** The object, as `namespace/name` or `name`. */
  readonly key: string;
  /** The name of the object's cluster, in a `ClusterSet`. */
  readonly cluster?: string;
  /** Set if the reconcile fails. */
  readonly error?: unknown;
}

/** A cache has changed its state. Published on `kube-informers:cache`. */
export interface CacheMessage {
  /** The server's address. */
  readonly server: string;
  /** Such as `pods` or `deployments.apps`. */
  readonly resource: string;
  /** Undefined for all namespaces. */
  readonly namespace: string | undefined;
  /** The new state, such as `live` or `stale`. */
  readonly state: string;
  /** Why the cache is not live, if a failure is the cause. */
  readonly error: KubeError | undefined;
}

/** One request to a webhook, until it is answered. Traced as `kube-informers:webhook`. */
export interface WebhookMessage {
  /** The path, such as `/validate`. */
  readonly path: string;
  /** Set when it is answered. A review that refuses has 200 too. */
  statusCode?: number;
}

/** The library's channels. */
export const channels = {
  request: tracingChannel<object, RequestMessage>('kube-informers:request'),
  reconcile: tracingChannel<object, ReconcileMessage>('kube-informers:reconcile'),
  webhook: tracingChannel<object, WebhookMessage>('kube-informers:webhook'),
  cache: channel('kube-informers:cache'),
};

const TRACING_EVENTS = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'] as const;

/** Runs `work` as one trace on `tracing`. If somebody listens, `work` is given the message, to add its outcome. */
export function traced<Message extends object, Result>(
  tracing: TracingChannel<object, Message>,
  describe: () => Message,
  work: (message?: Message) => Promise<Result>,
): Promise<Result> {
  if (!TRACING_EVENTS.some((event) => tracing[event].hasSubscribers)) return work();
  const message = describe();
  // Node would add the result to the message, and a result can hold a Secret.
  let result: Result;
  const run = async (): Promise<void> => void (result = await work(message));
  return tracing.tracePromise(run, message).then(() => result);
}
