// Admission and conversion webhooks. Each is a plain `node:http` listener around one function of the user's, and
// `serveWebhooks` is an HTTPS server for them. A request that cannot be judged is refused, never left unanswered.
export { mutating, validating } from './admission.js';
export type { AdmissionContext, AdmissionHandler, AttachOptions, Reviewed, UserInfo } from './admission-types.js';
export { converting, type Convertible } from './conversion.js';
export type { WebhookContext } from './context.js';
export type { WebhookHandler } from './handler.js';
export type { WebhookOptions } from './options.js';
export { serveWebhooks, type ServeWebhooksOptions, type WebhookServer } from './server.js';
