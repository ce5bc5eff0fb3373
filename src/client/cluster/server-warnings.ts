// The server warns of a misspelt field, a pod that PodSecurity would refuse or an API that is going away, and then does
// what it was asked. Nobody should have to set up a logger to hear of that.
import { LRUCache } from 'lru-cache';
import { emitWarning } from '../../base/errors/index.js';
import { isSilent, type Logger } from './logger.js';
import { describeRequest, isAboutSecrets, type ApiRequest } from './request.js';

/** A `Warning` header is a list of `299 - "text"`. */
const WARNING = /\b299 \S+ "((?:[^"\\]|\\.)*)"/g;
/** Any other warning about a Secret could be a webhook's, and quote its data. */
const NAMES_A_FIELD = /^(unknown|duplicate) field "[^"]*"$/;
const WITHHELD = 'a warning that is withheld, as it may quote the Secret';

const shown = new LRUCache<string, true>({ max: 1000 });

/** Hands each warning in a response's header to the logger. Without one, each text is a process warning, once. */
export function showWarnings(header: string, request: ApiRequest, logger: Logger): void {
  const description = describeRequest(request);
  // Node reads a header's bytes as Latin-1.
  for (const [, quoted = ''] of Buffer.from(header, 'latin1').toString().matchAll(WARNING)) {
    const sent = quoted.replace(/\\(.)/g, '$1').replace(/\p{Cc}/gu, ' ');
    const text = isAboutSecrets(request) && !NAMES_A_FIELD.test(sent) ? WITHHELD : sent;
    logger.warn({ request: description }, text);
    if (!isSilent(logger) || shown.get(text)) continue;
    shown.set(text, true);
    emitWarning(`The server warns: ${text}`, { code: 'SERVER_WARNING', detail: `On the request to ${description}` });
  }
}
