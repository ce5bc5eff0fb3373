// A Secret or ConfigMap that a pod lacks. The kubelet's word for it stands until its next try, which may be two minutes
// after the object was created. So that word alone does not make it certain.
import { NEVER, SOON, type CauseCode, type Certainty } from './cause.js';
import { countOf, type Warnings } from './events.js';

const NOT_FOUND = /\b(secret|configmap)s? "([^"]+)" not found/;
/** For an environment variable the kubelet tries again every 10 to 15 s. */
const AFTER_SEVERAL_TRIES: Certainty = { afterMs: 60_000 };

/** Whether the kubelet's message is about a ConfigMap or a Secret, or a key of one, that does not exist. */
export function missing(message: string): CauseCode | undefined {
  const kind = NOT_FOUND.exec(message)?.[1];
  if (kind === 'secret' || /non-existent secret key|find key \S+ in Secret/.test(message)) return 'MISSING_SECRET';
  return kind || /non-existent config key|find key \S+ in ConfigMap/.test(message) ? 'MISSING_CONFIG_MAP' : undefined;
}

/** When the lack that `message` tells of is certain: if the server confirms it, or else when the kubelet fails anew. */
export async function certaintyOfLack(
  message: string,
  warnings: Warnings,
  exists: (plural: string, name: string) => Promise<boolean | undefined>,
): Promise<Certainty> {
  const [, kind, name] = NOT_FOUND.exec(message) ?? [];
  const isThere = kind && name ? await exists(`${kind}s`, name) : undefined;
  if (isThere !== undefined) return isThere ? NEVER : SOON;
  if (!warnings) return AFTER_SEVERAL_TRIES;
  return { ...SOON, failures: countOf(warnings.filter((event) => missing(event.message ?? ''))) };
}
