import type { CacheHandle, Segment, Selection } from '../cache/index.js';
import type { LabelSelector } from '../selectors/index.js';
import type { Indexer } from '../store/index.js';
import { BY_NAMESPACE, BY_NOTHING, Dependents, EVERYTHING, type Dependency } from './dependents.js';

/** Where a read is filed. */
type Filing = Omit<Dependency, 'reader'>;

/** The answer to a read, and where the read is filed. */
export type Lookup<Answer> = Filing & { readonly answer: Answer };

/** The operators that name the values which a label may have. */
const BY_VALUE = ['=', '==', 'in'];

/** One cache as a tracker reads it: what has been read of it, and the indexes that make those reads cheap. */
export class Input {
  readonly handle: CacheHandle<unknown>;
  readonly dependents = new Dependents();
  /** By label, and by whether the namespace is part of the value. Each is built when a selector first needs it. */
  readonly #labelIndexers = new Map<string, Indexer<unknown>>();
  /** How many records hold a read of it. */
  users = 0;

  constructor(handle: CacheHandle<unknown>) {
    this.handle = handle;
  }

  /** The objects of a `list`, and where it is filed. Neither takes a scan if the selector requires some label. */
  select(selection: Selection): Lookup<unknown[]> {
    const { cluster, namespace } = selection;
    const choices = this.#labelFilings(selection);
    // A label that many selectors share, such as `tier=web`, would have each change tested against them all.
    const { indexer, values } =
      least(choices, (choice) => this.dependents.count(choice.indexer, choice.values)) ??
      (namespace === undefined
        ? { indexer: BY_NOTHING, values: EVERYTHING }
        : { indexer: BY_NAMESPACE, values: [namespace] });
    const selector = isAnsweredByIndex(selection.selector) ? undefined : selection.selector;
    return { answer: this.#find(selection, choices, selector), indexer, values, cluster, selector };
  }

  /** Looks under the label that the fewest objects have, and tests what is there against `selector`. */
  #find(selection: Selection, choices: readonly Filing[], selector: LabelSelector | undefined): unknown[] {
    const { cache } = this.handle;
    const segments = cache.segments(selection);
    const narrowest = least(choices, ({ indexer, values }) => countIn(segments, indexer, values));
    if (!narrowest) return cache.select(selection);
    const objects: unknown[] = [];
    for (const { store } of segments) {
      for (const value of narrowest.values) {
        for (const entry of store.find(narrowest.indexer, value) ?? []) {
          if (selector?.matches(entry.identity.labels) ?? true) objects.push(entry.object);
        }
      }
    }
    return objects;
  }

  /** Drops the indexes that were built for it. */
  release(): void {
    for (const indexer of this.#labelIndexers.values()) this.handle.removeIndex(indexer);
  }

  /** One for each term of the selector that only objects with a certain label can meet. */
  #labelFilings({ namespace, selector }: Selection): Filing[] {
    const filings: Filing[] = [];
    for (const { key, operator, values } of selector?.requirements ?? []) {
      if (operator === '!' || operator === '!=' || operator === 'notin') continue;
      const byValue = BY_VALUE.includes(operator);
      const indexer = this.#labelIndexer(key, namespace !== undefined, byValue);
      filings.push({
        indexer,
        values: (byValue ? [...new Set(values)] : ['']).map((value) => place(namespace, value)),
      });
    }
    return filings;
  }

  #labelIndexer(label: string, byNamespace: boolean, byValue: boolean): Indexer<unknown> {
    const name = `${byNamespace ? 'namespace,' : ''}${label}${byValue ? '=' : ''}`;
    let indexer = this.#labelIndexers.get(name);
    if (!indexer) {
      indexer = {
        isPure: true,
        valuesOf({ identity: { namespace = '', labels } }) {
          if (!labels || !Object.hasOwn(labels, label)) return [];
          return [place(byNamespace ? namespace : undefined, byValue ? (labels[label] ?? '') : '')];
        },
      };
      this.#labelIndexers.set(name, indexer);
      this.handle.addIndex(indexer);
    }
    return indexer;
  }
}

/** Whether the selector is a single term such as `app=web`, as most are. All that is found under that label then matches. */
function isAnsweredByIndex(selector: LabelSelector | undefined): boolean {
  const [only, another] = selector?.requirements ?? [];
  return only !== undefined && !another && BY_VALUE.includes(only.operator);
}

function place(namespace: string | undefined, value: string): string {
  return namespace === undefined ? value : `${namespace}/${value}`;
}

function countIn(segments: readonly Segment<unknown>[], indexer: Indexer<unknown>, values: readonly string[]): number {
  let count = 0;
  for (const { store } of segments) for (const value of values) count += store.find(indexer, value)?.size ?? 0;
  return count;
}

function least<T>(choices: readonly T[], cost: (choice: T) => number): T | undefined {
  return choices.length < 2 ? choices[0] : choices.reduce((best, next) => (cost(next) < cost(best) ? next : best));
}
