import { checkArgument, checkOptions, is, type Rule } from '../../base/arguments/index.js';
import { HANDLE_RULES, type CacheDescription, type HandleOptions, type KeySpace } from '../cache/index.js';

/** Options of `derive` and `groupBy`. */
export interface DeriveOptions<T, IndexName extends string = string> extends HandleOptions<T, IndexName> {
  /** What errors, `status.parts` and metrics call it. Default: a name such as `derive(services)`. */
  readonly name?: string | undefined;
}

/** The keys of a cache whose objects have only a name. */
export const NAMES_ONLY: KeySpace = { hasNamespaces: false, hasClusters: false, defaultNamespace: () => undefined };

const RULES = { ...HANDLE_RULES, name: is.string };

/** What an async function reads after its first `await` would come too late for the order of changes. */
const isSynchronous: Rule = {
  expected: 'a function that is not async',
  test: (value) => is.function.test(value) && !Object.prototype.toString.call(value).includes('Async'),
};

/** Checks the functions and the options of a derived cache, and names it. */
export function checkDerivation<T>(
  functions: Record<string, unknown>,
  options: DeriveOptions<T>,
  defaultName: string,
): Pick<CacheDescription, 'name' | 'title'> {
  for (const [name, value] of Object.entries(functions)) checkArgument(name, value, isSynchronous);
  checkOptions(options, RULES);
  const { name = defaultName } = options;
  return { name, title: `The cache ${name}` };
}
