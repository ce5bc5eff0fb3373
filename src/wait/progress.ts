import type { KubeError } from '../base/errors/index.js';
import type { WaitCause } from './diagnosis/index.js';

/** Where one object stands. It is plain data, and holds none of the object's content. */
export interface ObjectProgress {
  /** What messages call it: `Deployment shop/web`, or `pods matching app=web in shop`. */
  readonly label: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  /** Undefined for a selector, which stands in for its objects while it has none. */
  readonly name: string | undefined;
  readonly state: 'done' | 'waiting' | 'failed';
  /** What is still unmet, or what was achieved. */
  readonly message: string;
  /** Set if it is done although its readiness is `unknown`. */
  readonly withoutEvidence?: true;
  /** What holds it up, the most widespread first. Empty while nothing has been found or could be read. */
  readonly causes: readonly WaitCause[];
}

/** Where a wait stands. */
export interface WaitProgress {
  /** The whole in one line: `Deployment shop/web: 1 of 3 new replicas available`, or `2 of 5 objects are ready`. */
  readonly message: string;
  /** In the order of the targets. An entry that has not changed is the very same object as the last time. */
  readonly objects: readonly ObjectProgress[];
  /** Why the server cannot be watched just now. The wait keeps trying, and decides nothing meanwhile. */
  readonly lastError: KubeError | undefined;
}
