import type { CacheHandle, Segment, Selection } from '../cache/index.js';
import type { Indexer } from '../store/index.js';
import { BY_NAMESPACE, BY_NOTHING, Dependents, EVERYTHING, type Dependency } from './dependents.js';

/** Where a read is filed. */
type Filing = Omit<Dependency, 'reader'>;

/** The answer to a read, and where the read is filed. */
export type Lookup<Answer> = Filing & { readonly answer: Answer };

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
    const { cluster, namespace, selector } = selection;
    const { cache } = this.handle;
    const segments = cache.segments(selection);
    const choices = this.#labelFilings(selection);
    const narrowest = least(choices, ({ indexer, values }) => countIn(segments, indexer, values));
    // A label that many selectors share, such as `tier=web`, would have each change tested against them all.
    const rarest = least(choices, ({ indexer, values }) => this.dependents.count(indexer, values));
    if (!narrowest || !rarest) {
      const [indexer, values] = namespace === undefined ? [BY_NOTHING, EVERYTHING] : [BY_NAMESPACE, [namespace]];
      return { answer: cache.select(selection), indexer, values, cluster, selector };
    }
    // Most selectors have one term, which the index has answered already.
    const rest = selector?.requirements?.length === 1 ? undefined : selector;
    const objects: unknown[] = [];
    for (const { store } of segments) {
      for (const value of narrowest.values) {
        for (const entry of store.find(narrowest.indexer, value) ?? []) {
          if (rest?.matches(entry.identity.labels) ?? true) objects.push(entry.object);
        }
      }
    }
    return { answer: objects, indexer: rarest.indexer, values: rarest.values, cluster, selector: rest };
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
      const byValue = operator === '=' || operator === '==' || operator === 'in';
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
