import { KubeError } from '../base/errors/index.js';
import { keyOf } from '../objects/resources/index.js';

/** Names one declared object. It holds none of the object's content, so it is safe to log. */
export interface ManifestReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  /** The file and line, if the object came from `readManifests`. */
  readonly source: string | undefined;
}

const MOST_OBJECTS_SHOWN = 10;

/** Applying has stopped at an object. `code` and `cause` are those of the failure, such as `CONFLICT`. */
export class ApplyError extends KubeError {
  override readonly name: string = 'ApplyError';
  /** The object at which it stopped. */
  readonly failed: ManifestReference;
  /** What was applied until then, in order. Nothing is rolled back. Empty in a dry run. */
  readonly applied: readonly ManifestReference[];

  constructor(cause: KubeError, failed: ManifestReference, applied: readonly ManifestReference[]) {
    const place = failed.source === undefined ? '' : ` (${failed.source})`;
    const message = `Applying stopped at ${labelOf(failed)}${place}: ${cause.message}\n  ${describeApplied(applied)}`;
    super(cause.code, message, { cause, key: keyOf(failed) });
    this.failed = failed;
    this.applied = applied;
  }
}

/** What to throw for a failure at one object: an {@link ApplyError}, unless it is not the library's error. */
export function blame(error: unknown, failed: ManifestReference, applied: readonly ManifestReference[] = []): unknown {
  return error instanceof KubeError && !(error instanceof ApplyError) ? new ApplyError(error, failed, applied) : error;
}

/** An object as messages call it: `Deployment shop/web`. */
export function labelOf(object: ManifestReference): string {
  // The escapes keep a line break in a file's text from forging a line of the message.
  return JSON.stringify(`${object.kind} ${keyOf(object)}`).slice(1, -1);
}

function describeApplied(applied: readonly ManifestReference[]): string {
  if (applied.length === 0) return 'Nothing was applied.';
  const more = applied.length - MOST_OBJECTS_SHOWN;
  const labels = applied.slice(0, MOST_OBJECTS_SHOWN).map(labelOf).join(', ');
  return `Already applied: ${labels}${more > 0 ? `, and ${more} more` : ''}.`;
}
