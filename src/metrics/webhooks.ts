import { channels, type WebhookMessage } from '../diagnostics/index.js';
import type { Clock } from '../time/index.js';
import type { Instruments } from './instruments.js';

const BUCKETS = [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000];
/** A handler that is mounted for every path would otherwise get a series for each one that a caller makes up. */
const MOST_PATHS = 100;

/** All webhooks of the process, as they belong to no cluster, under controller-runtime's names, labels and buckets. */
export function measureWebhooks(clock: Clock, instruments: Instruments): void {
  const labels = ['webhook'];
  const paths = new Set<string>();
  const running = new Map<WebhookMessage, { readonly webhook: string; readonly startedAt: number }>();

  const total = instruments.counter('controller_runtime_webhook_requests_total', 'Answered requests.', [
    ...labels,
    'code',
  ]);
  const latency = instruments.histogram(
    'controller_runtime_webhook_latency_seconds',
    'Time until a request was answered.',
    labels,
    BUCKETS,
  );
  instruments.gauge('controller_runtime_webhook_requests_in_flight', 'Requests being answered.', labels, () => [
    ...Array.from(paths, (webhook) => [{ webhook }, 0] as const),
    ...Array.from(running.values(), ({ webhook }) => [{ webhook }, 1] as const),
  ]);

  instruments.subscribe(channels.webhook.start, (message: WebhookMessage) => {
    const webhook = paths.has(message.path) || paths.size < MOST_PATHS ? message.path : 'other';
    paths.add(webhook);
    running.set(message, { webhook, startedAt: clock.now() });
  });
  instruments.subscribe(channels.webhook.asyncEnd, (message: WebhookMessage) => {
    const request = running.get(message);
    if (!request) return;
    running.delete(message);
    const { webhook, startedAt } = request;
    total.inc({ webhook, code: message.statusCode ?? 500 });
    latency.observe({ webhook }, (clock.now() - startedAt) / 1000);
  });
}
