export {
  channels,
  traced,
  type CacheMessage,
  type ReconcileMessage,
  type RequestMessage,
  type WebhookMessage,
} from './channels.js';
