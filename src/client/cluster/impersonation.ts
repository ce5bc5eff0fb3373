import { checkArgument, checkOptions, is, type Rule } from '../../base/arguments/index.js';
import { impersonationHeaders, type Headers, type ImpersonationOptions } from '../connection/index.js';

/** An empty name would leave the caller's own rights in force. HTTP drops outer spaces, which makes another name. */
const isIdentity: Rule = {
  expected: 'a name that is not empty, without control characters or spaces around it',
  test: (value) => typeof value === 'string' && value === value.trim() && /^[^\p{Cc}\p{Cs}]+$/u.test(value),
};
const areIdentities = (value: unknown): boolean => Array.isArray(value) && value.every(isIdentity.test);

const RULES: Readonly<Record<keyof ImpersonationOptions, Rule>> = {
  groups: { expected: `an array, each item ${isIdentity.expected}`, test: areIdentities },
  uid: isIdentity,
  extra: {
    expected: `an object of arrays, each item ${isIdentity.expected}`,
    test: (value) => is.object.test(value) && Object.values(value as object).every(areIdentities),
  },
};

/** Checks the arguments of `cluster.as()`, and gives the headers for them. */
export function headersToActAs(user: string, options: ImpersonationOptions): Headers {
  checkArgument('user', user, isIdentity);
  checkOptions(options, RULES);
  return impersonationHeaders(user, options);
}
