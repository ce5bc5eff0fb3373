import { channels, type WebhookMessage } from '../base/diagnostics/index.js';
import type { Clock } from '../base/time/index.js';
import { DECADES, Instruments, type Site } from './instruments.js';

/** A handler that is mounted for every path would otherwise get a series for each one that a caller makes up. */
const MOST_PATHS = 100;

/** All webhooks of the process, as they belong to no cluster, under controller-runtime's names, labels and buckets. */
export function measureWebhooks(site: Site, clock: Clock): void {
  const paths = new Set<string>();
  const running = new Map<WebhookMessage, { readonly webhook: string; readonly startedAt: number }>();

  const each = new Instruments(site, ['webhook'], () => [
    ...Array.from(paths, (webhook) => ({ webhook, count: 0 })),
    ...Array.from(running.values(), ({ webhook }) => ({ webhook, count: 1 })),
  ]);
  const eachCode = new Instruments(site, ['webhook', 'code']);
  const total = eachCode.counter('controller_runtime_webhook_requests_total', 'Answered requests.');
  const latency = each.histogram(
    'controller_runtime_webhook_latency_seconds',
    'Time until a request was answered.',
    DECADES,
  );
  each.gauge('controller_runtime_webhook_requests_in_flight', 'Requests being answered.', ({ count }) => count);

  const subscribers = {
    start(message) {
      const webhook = paths.has(message.path) || paths.size < MOST_PATHS ? message.path : 'other';
      paths.add(webhook);
      running.set(message, { webhook, startedAt: clock.now() });
    },
    asyncEnd(message) {
      const request = running.get(message);
      if (!request) return;
      running.delete(message);
      total({ ...request, code: message.statusCode ?? 500 });
      latency(request, clock.now() - request.startedAt);
    },
  } as Parameters<typeof channels.webhook.subscribe>[0];
  channels.webhook.subscribe(subscribers);
  site.scope.defer(() => channels.webhook.unsubscribe(subscribers));
}
