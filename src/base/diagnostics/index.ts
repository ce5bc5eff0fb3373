// Tells what the library is doing. `channels` are public and process-wide, for tracers. `Telemetry` belongs to one
// cluster, and is what its metrics are made of.
export {
  channels,
  traced,
  type CacheMessage,
  type ReconcileMessage,
  type RequestMessage,
  type WebhookMessage,
} from './channels.js';
export { Telemetry, type ControllerState, type ReconcileOutcome } from './telemetry.js';
