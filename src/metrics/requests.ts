import type { Cluster } from '../client/cluster/index.js';
import { Instruments, type Site } from './instruments.js';

const BUCKETS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60];

/** Requests to the API server, under client-go's names, labels and buckets. */
export function measureRequests(site: Site, cluster: Cluster): void {
  const { host } = new URL(cluster.server);
  const eachCode = new Instruments(site, ['code', 'method', 'host']);
  const eachVerb = new Instruments(site, ['verb', 'host']);
  const total = eachCode.counter('rest_client_requests_total', 'Requests to the API server.');
  const duration = eachVerb.histogram(
    'rest_client_request_duration_seconds',
    'Time until the API server began to answer.',
    BUCKETS,
  );
  cluster.telemetry.listen(site.scope, 'response', (method, statusCode, durationMs) => {
    total({ code: statusCode ?? '<error>', method, host });
    duration({ verb: method, host }, durationMs);
  });
}
