export { channels, traced, type CacheMessage, type ReconcileMessage, type RequestMessage } from './channels.js';
