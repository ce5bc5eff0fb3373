export type { Handler } from './handler.js';
export { Metrics, type MetricsOptions } from './metrics.js';
export type { MetricsSubject } from './subjects.js';
