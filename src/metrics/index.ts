// Prometheus metrics and health checks. `Metrics` reads the caches at each scrape, and listens to a cluster's telemetry.
export type { Handler } from './handler.js';
export { Metrics, type MetricsOptions, type MetricsSubject } from './metrics.js';
