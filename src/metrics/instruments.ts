import { Counter, Gauge, Histogram, type Registry, type RegistryContentType } from 'prom-client';
import type { Scope } from '../base/cancellation/index.js';

type Labels<Name extends string = string> = Readonly<Record<Name, string | number>>;
type Sample = readonly [labels: Labels, amount: number];
type Definition = ConstructorParameters<typeof Gauge>[0] & { readonly collect?: never };

/** The buckets that upstream has for durations of any size. */
export const DECADES = [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1000];

/** Where series go, and for how long. */
export interface Site {
  readonly registry: Registry<RegistryContentType>;
  /** The library's metrics in the registry, by name. Several clusters may feed one, each with its own reader. */
  readonly families: Map<string, { readonly metric: unknown; readonly readers: Set<() => Sample[]> }>;
  /** The series leave with it, so that a cluster that leaves a set takes its own. */
  readonly scope: Scope;
  /** The value of the label `cluster`, if the series have that. */
  readonly cluster?: string | undefined;
}

/**
 * Makes metrics that have the same labels. `rows` gives the things that they measure at a scrape, such as the running
 * controllers. Each row has the values of the labels, and whatever else a metric reads.
 */
export class Instruments<Name extends string, Row extends Labels<Name>> {
  readonly #site: Site;
  readonly #labelNames: readonly Name[];
  readonly #rows: () => readonly Row[];
  readonly #usedSeries = new Map<string, Labels>();

  constructor(site: Site, labelNames: readonly Name[], rows: () => readonly Row[] = () => []) {
    this.#site = site;
    this.#labelNames = labelNames;
    this.#rows = rows;
  }

  /**
   * Returns the function that counts one. At each scrape, every row's series also grows by `growth`. So it is there
   * before its first count, which `rate()` would not see in a series that began at 1.
   */
  counter(name: string, help: string, growth: (row: Row) => number = () => 0): (labels: Labels<Name>) => void {
    const counter = this.#join(name, help, growth, (definition, read) => {
      return new Counter({
        ...definition,
        collect() {
          for (const [labels, amount] of read()) this.inc(labels, amount);
        },
      });
    });
    return (labels) => counter.inc(this.#series(labels));
  }

  /** At each scrape, the gauge is what `measure` gives for each row. Rows with equal labels merge by `combine`. */
  gauge(name: string, help: string, measure: (row: Row) => number, combine = sum): void {
    this.#join(name, help, measure, (definition, read) => {
      return new Gauge({
        ...definition,
        collect() {
          this.reset();
          const values = new Map<string, number>();
          for (const [labels, amount] of read()) {
            const series = JSON.stringify(labels);
            const value = combine(values.get(series) ?? 0, amount);
            values.set(series, value);
            this.set(labels, value);
          }
        },
      });
    });
  }

  /** A histogram of seconds. Returns the function that adds a duration. */
  histogram(name: string, help: string, buckets: number[]): (labels: Labels<Name>, ms: number) => void {
    const histogram = this.#join(name, help, undefined, (definition) => new Histogram({ ...definition, buckets }));
    return (labels, ms) => histogram.observe(this.#series(labels), ms / 1000);
  }

  /** The metric of that name, which `make` makes if it is the first. Its `read` gives the samples of every site. */
  #join<Metric extends { remove(labels: Labels): void }>(
    name: string,
    help: string,
    measure: ((row: Row) => number) | undefined,
    make: (definition: Definition, read: () => Sample[]) => Metric,
  ): Metric {
    const { registry, families, scope } = this.#site;
    const definition = { name, help, labelNames: [...this.#labelNames, 'cluster'], registers: [registry] };
    const readers = families.get(name)?.readers ?? new Set<() => Sample[]>();
    const metric = (families.get(name)?.metric ??
      make(definition, () => [...readers].flatMap((read) => read()))) as Metric;
    families.set(name, { metric, readers });

    const reader = (): Sample[] => (measure ? this.#rows().map((row) => [this.#series(row), measure(row)]) : []);
    readers.add(reader);
    scope.defer(() => {
      readers.delete(reader);
      for (const labels of this.#usedSeries.values()) metric.remove(labels);
    });
    return metric;
  }

  #series(row: Labels<Name>): Labels {
    const { cluster } = this.#site;
    const own = Object.fromEntries(this.#labelNames.map((name) => [name, row[name]]));
    const labels = cluster === undefined ? own : { ...own, cluster };
    this.#usedSeries.set(Object.values(labels).join('\n'), labels);
    return labels;
  }
}

/** Adds two numbers. */
export const sum = (a: number, b: number): number => a + b;
