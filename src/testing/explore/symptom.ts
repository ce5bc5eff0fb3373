import { messageOf } from '../../base/errors/index.js';
import type { Finding } from './scenario.js';

/** One thing that is wrong with a run. */
export interface Symptom {
  readonly kind: Finding['kind'];
  /** The same for the same thing in another run. */
  readonly key: string;
  /** A clause, such as "ConfigMap `settings` is never created". */
  readonly text: string;
  /** Whether it is that something was never written. */
  readonly isOmission?: boolean;
}

/** For a function of the scenario that threw. Its message may hold random values, so it is known by where it threw. */
export function symptomOf(kind: Symptom['kind'], who: string, thrown: unknown): Symptom {
  const frames = (thrown as Partial<Error> | undefined)?.stack?.match(/^ {4}at (?!async |.*node:).*$/gm) ?? [];
  return { kind, key: [who, ...frames].join(), text: `${who} throws: ${messageOf(thrown).trim()}` };
}
