import type { V1LabelSelector } from '@kubernetes/client-node/dist/gen/models/all.js' with {
  'resolution-mode': 'import',
};
import { show } from '../../base/arguments/index.js';
import type { Wire } from '../resources/index.js';
import { readLabelObject } from './label-object.js';
import { isMet, printRequirement, simplify, type LabelRequirement, type Labels } from './label-requirement.js';
import { readLabelText } from './label-text.js';
import { compareBytes, isParsed, isRecord, joinCanonically, memoize, rejecter, type Reject } from './parsing.js';

/** A parsed label selector. */
export interface LabelSelector {
  /** Whether an object with these labels is selected. */
  matches(labels: Labels | null | undefined): boolean;
  /** The selector as Kubernetes prints it. */
  toString(): string;
  /** @internal Absent in a selector that the library has not parsed. */
  readonly requirements?: readonly LabelRequirement[];
}

/** Text such as `app=web,!canary`, a `spec.selector`, a plain map of labels, or a parsed selector. */
export type LabelSelectorInput = string | Wire<V1LabelSelector> | Labels | LabelSelector;

const NOTHING: LabelSelector = Object.freeze({ matches: () => false, toString: () => '' });

function selectorOf(requirements: LabelRequirement[]): LabelSelector {
  return Object.freeze<LabelSelector>({
    requirements,
    matches: (labels) => requirements.every((requirement) => isMet(requirement, labels ?? {})),
    toString: () =>
      requirements
        .toSorted((a, b) => compareBytes(a.key, b.key))
        .map(printRequirement)
        .join(','),
  });
}

const parseText = memoize((text) => selectorOf(readLabelText(text, rejecter('label', text))));

/**
 * Parses a label selector as Kubernetes does. An empty one matches everything, and `null` matches nothing.
 * Throws `INVALID_SELECTOR`, saying which part is wrong.
 *
 * @example
 * ```ts
 * parseLabelSelector('app=web,tier in (edge,core)').matches({ app: 'web', tier: 'edge' }); // true
 * ```
 */
export function parseLabelSelector(input: LabelSelectorInput | null): LabelSelector {
  if (typeof input === 'string') return parseText(input);
  if (input === null) return NOTHING;
  if (isParsed(input)) return input;
  const reject: Reject = rejecter('label', input);
  if (!isRecord(input)) reject(`expected text, a LabelSelector or a plain map of labels, but found ${show(input)}`);
  return selectorOf(readLabelObject(input, reject));
}

/** The text to send to a server. Selectors that differ only in order, repeats or spelling give the same text. */
export function labelSelectorText(input: LabelSelectorInput | undefined): string {
  if (input === undefined) return '';
  const selector = parseLabelSelector(input);
  const text = selector.toString();
  if (text === '' && !selector.matches({})) {
    rejecter('label', input)('null matches nothing, but a server would read it as everything');
  }
  return joinCanonically(readLabelText(text, rejecter('label', text)).map(simplify).map(printRequirement));
}
