import type { Rule } from '../arguments/index.js';

/**
 * The rule that the server applies to the names of every kind. Some kinds allow a great deal (a ClusterRole may be
 * called `system:a?b`), so a name that passes is still escaped in a URL.
 */
export const isName: Rule = {
  expected: 'a name: not empty, "." or "..", and without "/", "%" or control characters',
  test: (value) => typeof value === 'string' && /^(?!\.\.?$)[^/%\p{Cc}\p{Cs}]+$/u.test(value),
};

/** The rule for the name of a namespace. */
export const isNamespace: Rule = {
  expected: 'the name of a namespace: up to 63 lower-case letters, digits and inner hyphens',
  test: (value) => typeof value === 'string' && /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(value),
};
