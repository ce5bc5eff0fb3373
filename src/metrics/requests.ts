import type { Cluster } from '../cluster/index.js';
import type { Instruments } from './instruments.js';

const BUCKETS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60];

/** Requests to the API server, under client-go's names, labels and buckets. */
export function measureRequests(cluster: Cluster, instruments: Instruments): void {
  const { host } = new URL(cluster.server);
  const total = instruments.counter('rest_client_requests_total', 'Requests to the API server.', [
    'code',
    'method',
    'host',
  ]);
  const duration = instruments.histogram(
    'rest_client_request_duration_seconds',
    'Time until the API server began to answer.',
    ['verb', 'host'],
    BUCKETS,
  );
  instruments.listen(cluster.activity, 'response', ({ method, statusCode, durationMs }) => {
    total.inc({ code: statusCode ?? '<error>', method, host });
    duration.observe({ verb: method, host }, durationMs / 1000);
  });
}
