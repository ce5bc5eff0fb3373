// Turns the library's diagnostics channels into OpenTelemetry spans. Copy this file, and call `traceKubernetes` once.
import { AsyncLocalStorage } from 'node:async_hooks';
import { channel, tracingChannel } from 'node:diagnostics_channel';
import { context, SpanKind, SpanStatusCode, trace, type Span, type Tracer } from '@opentelemetry/api';
import type { CacheMessage, ReconcileMessage, RequestMessage } from 'kube-informers';

/** Makes a span of each reconcile, request and change of a cache's state, until the result is disposed of. */
export function traceKubernetes(tracer: Tracer): Disposable {
  const current = new AsyncLocalStorage<Span>();
  const spans = new WeakMap<object, Span>();
  const cleanups: (() => void)[] = [];
  const parent = () => {
    const span = current.getStore();
    return span ? trace.setSpan(context.active(), span) : context.active();
  };

  function listen<Message>(name: string, listener: (message: Message) => void): void {
    const source = channel(name);
    source.subscribe(listener as (message: unknown) => void);
    cleanups.push(() => source.unsubscribe(listener as (message: unknown) => void));
  }

  /** The span that `start` makes is the current one for all that the traced work does. */
  function follow<Message extends RequestMessage | ReconcileMessage>(name: string, start: (message: Message) => Span) {
    const starts = tracingChannel<Span, Message>(name).start;
    starts.bindStore(current, (message) => {
      const span = start(message);
      spans.set(message, span);
      return span;
    });
    cleanups.push(() => starts.unbindStore(current));
    listen(`tracing:${name}:asyncEnd`, (message: Message) => {
      const span = spans.get(message);
      if ('statusCode' in message) span?.setAttribute('http.response.status_code', message.statusCode ?? 0);
      if ('error' in message) span?.setStatus({ code: SpanStatusCode.ERROR });
      span?.end();
    });
  }

  follow('kube-informers:reconcile', ({ controller, key }: ReconcileMessage) =>
    tracer.startSpan(`reconcile ${controller}`, { root: true, attributes: { key } }),
  );
  follow('kube-informers:request', ({ verb, resource, method, server, path }: RequestMessage) => {
    const attributes = { 'http.request.method': method, 'url.full': server + path };
    return tracer.startSpan(resource ? `${verb} ${resource}` : verb, { kind: SpanKind.CLIENT, attributes }, parent());
  });
  listen('kube-informers:cache', ({ resource, namespace, state, error }: CacheMessage) => {
    const attributes = { namespace, 'error.type': error?.code };
    tracer.startSpan(`cache ${resource} ${state}`, { root: true, attributes }).end();
  });
  return { [Symbol.dispose]: () => cleanups.forEach((cleanup) => cleanup()) };
}
