export { mutating, validating, type AdmissionContext, type UserInfo } from './admission.js';
export { converting } from './conversion.js';
export type { WebhookContext } from './context.js';
export type { WebhookHandler } from './handler.js';
export type { WebhookOptions } from './options.js';
export { serveWebhooks, type ServeWebhooksOptions, type WebhookServer } from './server.js';
