import type { Rule } from '../../base/arguments/index.js';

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

/** The rule for the names of most kinds, and for the prefix of a label's key. */
export const isSubdomain: Rule = {
  expected: 'a lower-case DNS name of up to 253 characters',
  test: (value) =>
    typeof value === 'string' &&
    value.length <= 253 &&
    value.split('.').every((label) => /^[a-z\d]([a-z\d-]*[a-z\d])?$/.test(label)),
};

/** The rule for a label's key after its prefix, and for its value unless that is empty. */
export const isLabelName: Rule = {
  expected: 'up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
  test: (value) => typeof value === 'string' && /^[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/.test(value),
};
