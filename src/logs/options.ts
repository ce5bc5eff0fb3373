import { checkOptions, is } from '../base/arguments/index.js';
import { KubeError } from '../base/errors/index.js';
import { isName, isNamespace } from '../objects/resources/index.js';

/** Options of `followLogs`. */
export interface LogOptions {
  /** Default: the context's for a name, and all namespaces for a selector. */
  readonly namespace?: string | undefined;
  /** The names of the containers to follow. Default: all, with init and ephemeral containers. */
  readonly containers?: readonly string[] | undefined;
  /** Begins at this time, by the node's clock. Default: with all that the node still has. */
  readonly since?: Date | undefined;
  /** Begins so many lines before the end, in each container that has started already. With 0, only new lines come. */
  readonly tailLines?: number | undefined;
  /** When this settles, as a wait does, what has been written by then is read, and the iteration ends. */
  readonly until?: PromiseLike<unknown> | undefined;
  /** Ends the iteration at once. */
  readonly signal?: AbortSignal | undefined;
}

const RULES = {
  namespace: isNamespace,
  containers: {
    expected: 'an array of one or more names',
    test: (value: unknown) => Array.isArray(value) && value.length > 0 && value.every(isName.test),
  },
  since: { expected: 'a valid Date', test: (value: unknown) => value instanceof Date && !Number.isNaN(+value) },
  tailLines: { expected: 'a whole number, 0 or more', test: (value: unknown) => value === 0 || is.count.test(value) },
  until: {
    expected: 'a promise',
    test: (value: unknown) => is.function.test((value as Partial<PromiseLike<unknown>> | null)?.then),
  },
  signal: is.signal,
};

/** Throws for an option that is unknown or wrong. */
export function checkLogOptions(options: LogOptions): void {
  checkOptions(options, RULES);
  if (options.since && options.tailLines !== undefined) {
    throw new KubeError('INVALID_ARGUMENT', 'Give either since or tailLines, not both');
  }
}
