// Answers a `list` without a scan, if its selector requires some label, and says where to file that read.
import type { CacheHandle, Segment, ListQuery } from '../cache/index.js';
import type { LabelSelector } from '../../objects/selectors/index.js';
import type { Entry, PureIndexer } from '../store/index.js';
import { BY_NAMESPACE, BY_NOTHING, EVERYTHING, type Dependents, type Filing } from './dependents.js';

/** The operators that name the values which a label may have. */
const BY_VALUE = ['=', '==', 'in'];

/** Each is built when a selector first needs it, and lasts as long as the handle, since readers come and go. */
const labelIndexers = new WeakMap<object, Map<string, PureIndexer>>();

/** The entries of a selection, and the filing under which `dependents` finds each change to them. */
export function select<T>(
  handle: CacheHandle<T>,
  selection: ListQuery,
  dependents: Dependents | undefined,
): { entries: Entry<T>[]; filing: Filing } {
  const { namespace } = selection;
  const choices = labelFilings(handle, selection);
  const selector = isAnsweredByIndex(selection.selector) ? undefined : selection.selector;
  // A label that many selectors share, such as `tier=web`, would have each change tested against them all.
  const { indexer, values } =
    least(choices, (choice) => dependents?.count(choice) ?? 0) ??
    (namespace === undefined
      ? { indexer: BY_NOTHING, values: EVERYTHING }
      : { indexer: BY_NAMESPACE, values: [namespace] });
  const filing = { indexer, values, selector };

  // The search begins with the label that the fewest objects have.
  const segments = handle.cache.segments(selection);
  const narrowest = least(choices, (choice) => countIn(segments, choice));
  if (!narrowest) return { entries: handle.cache.select(selection), filing };
  const entries: Entry<T>[] = [];
  for (const { store } of segments) {
    for (const value of narrowest.values) {
      for (const entry of store.index(narrowest.indexer)?.find(value) ?? []) {
        if (selector?.matches(entry.identity.labels) ?? true) entries.push(entry);
      }
    }
  }
  return { entries, filing };
}

/** One for each term of the selector that only objects with a certain label can meet. */
function labelFilings<T>(handle: CacheHandle<T>, { namespace, selector }: ListQuery): Filing[] {
  const filings: Filing[] = [];
  for (const { key, operator, values } of selector?.requirements ?? []) {
    if (operator === '!' || operator === '!=' || operator === 'notin') continue;
    const byValue = BY_VALUE.includes(operator);
    filings.push({
      indexer: labelIndexer(handle, key, namespace !== undefined, byValue),
      values: (byValue ? [...new Set(values)] : ['']).map((value) => place(namespace, value)),
    });
  }
  return filings;
}

function labelIndexer<T>(handle: CacheHandle<T>, label: string, byNamespace: boolean, byValue: boolean): PureIndexer {
  const name = `${byNamespace ? 'namespace,' : ''}${label}${byValue ? '=' : ''}`;
  const known = labelIndexers.get(handle) ?? new Map<string, PureIndexer>();
  let indexer = known.get(name);
  if (!indexer) {
    indexer = {
      valuesOf({ identity: { namespace = '', labels } }) {
        if (!labels || !Object.hasOwn(labels, label)) return [];
        return [place(byNamespace ? namespace : undefined, byValue ? (labels[label] ?? '') : '')];
      },
    };
    labelIndexers.set(handle, known.set(name, indexer));
    handle.addIndex(indexer);
  }
  return indexer;
}

/** Whether the selector is a single term such as `app=web`, as most are. All that is found under that label then matches. */
function isAnsweredByIndex(selector: LabelSelector | undefined): boolean {
  const [only, another] = selector?.requirements ?? [];
  return only !== undefined && !another && BY_VALUE.includes(only.operator);
}

function place(namespace: string | undefined, value: string): string {
  return namespace === undefined ? value : `${namespace}/${value}`;
}

function countIn(segments: readonly Segment<unknown>[], { indexer, values }: Filing): number {
  let count = 0;
  for (const { store } of segments) for (const value of values) count += store.index(indexer)?.find(value)?.size ?? 0;
  return count;
}

function least<T>(choices: readonly T[], cost: (choice: T) => number): T | undefined {
  return choices.length < 2 ? choices[0] : choices.reduce((best, next) => (cost(next) < cost(best) ? next : best));
}
