import { subscribe, unsubscribe, type Channel } from 'node:diagnostics_channel';
import type { EventEmitter } from 'eventemitter3';
import { Counter, Gauge, Histogram, type Registry, type RegistryContentType } from 'prom-client';
import type { Scope } from '../cancellation/index.js';

type Labels = Record<string, string | number>;

/** Labels, and an amount to add to the series that has them. */
export type Sample = readonly [labels: Labels, amount: number];

/** One metric in the registry. Several clusters may feed it. */
interface Family<Metric> {
  readonly metric: Metric;
  readonly readers: Set<() => Sample[]>;
}

/** The library's metrics in one registry, each made when it is first asked for. They leave it when `scope` ends. */
export class Families {
  readonly #registry: Registry<RegistryContentType>;
  readonly #scope: Scope;
  readonly #byName = new Map<string, Family<unknown>>();

  constructor(registry: Registry<RegistryContentType>, scope: Scope) {
    this.#registry = registry;
    this.#scope = scope;
  }

  /** `make` is given the metric's definition, and the function that reads the samples of all its readers. */
  get<Metric>(
    name: string,
    help: string,
    labelNames: string[],
    make: (definition: Definition, read: () => Sample[]) => Metric,
  ): Family<Metric> {
    if (!this.#byName.has(name)) {
      const readers = new Set<() => Sample[]>();
      const definition = { name, help, labelNames: [...labelNames, 'cluster'], registers: [this.#registry] };
      this.#byName.set(name, { metric: make(definition, () => [...readers].flatMap((read) => read())), readers });
      this.#scope.defer(() => this.#registry.removeSingleMetric(name));
    }
    return this.#byName.get(name) as Family<Metric>;
  }
}

type Definition = ConstructorParameters<typeof Gauge>[0] & { readonly collect?: never };

/** Makes series and listeners that last as long as a scope. With a `cluster`, each series has that label. */
export class Instruments {
  readonly #families: Families;
  readonly #scope: Scope;
  readonly #cluster: Labels;

  constructor(families: Families, scope: Scope, cluster?: string) {
    this.#families = families;
    this.#scope = scope;
    this.#cluster = cluster === undefined ? {} : { cluster };
  }

  /** At each scrape, the counter also grows by what `read` returns. */
  counter(name: string, help: string, labelNames: string[], read?: () => Sample[]): { inc(labels: Labels): void } {
    const family = this.#families.get(name, help, labelNames, (definition, readAll) => {
      return new Counter({
        ...definition,
        collect() {
          for (const [labels, amount] of readAll()) this.inc(labels, amount);
        },
      });
    });
    const series = this.#seriesIn(family.metric);
    if (read) this.#feed(family, () => read().map(([labels, amount]) => [series(labels), amount]));
    return { inc: (labels) => family.metric.inc(series(labels)) };
  }

  /** At each scrape, the gauge is what `read` returns. Samples with equal labels merge by `combine`. */
  gauge(name: string, help: string, labelNames: string[], read: () => Sample[], combine = sum): void {
    const family = this.#families.get(name, help, labelNames, (definition, readAll) => {
      return new Gauge({
        ...definition,
        collect() {
          this.reset();
          const values = new Map<string, number>();
          for (const [labels, amount] of readAll()) {
            const series = JSON.stringify(labels);
            const value = combine(values.get(series) ?? 0, amount);
            values.set(series, value);
            this.set(labels, value);
          }
        },
      });
    });
    this.#feed(family, () => read().map(([labels, amount]) => [{ ...labels, ...this.#cluster }, amount]));
  }

  histogram(
    name: string,
    help: string,
    labelNames: string[],
    buckets: number[],
  ): { observe(labels: Labels, value: number): void } {
    const make = (definition: Definition): Histogram => new Histogram({ ...definition, buckets });
    const { metric } = this.#families.get(name, help, labelNames, make);
    const series = this.#seriesIn(metric);
    return { observe: (labels, value) => metric.observe(series(labels), value) };
  }

  listen<Events extends object, Name extends EventEmitter.EventNames<Events>>(
    emitter: EventEmitter<Events>,
    name: Name,
    listener: EventEmitter.EventListener<Events, Name>,
  ): void {
    emitter.on(name, listener);
    this.#scope.defer(() => emitter.off(name, listener));
  }

  subscribe<Message>({ name }: Channel<unknown, Message>, listener: (message: Message) => void): void {
    const onMessage = (message: unknown): void => listener(message as Message);
    subscribe(name, onMessage);
    this.#scope.defer(() => unsubscribe(name, onMessage));
  }

  #feed({ readers }: Family<unknown>, read: () => Sample[]): void {
    readers.add(read);
    this.#scope.defer(() => readers.delete(read));
  }

  /** Gives the full labels of a series, and removes it with the scope, so that a cluster that leaves takes its own. */
  #seriesIn(metric: { remove(labels: Labels): void }): (labels: Labels) => Labels {
    const used = new Map<string, Labels>();
    this.#scope.defer(() => used.forEach((labels) => metric.remove(labels)));
    return (labels) => {
      const series = { ...labels, ...this.#cluster };
      used.set(Object.values(series).join('\n'), series);
      return series;
    };
  }
}

function sum(a: number, b: number): number {
  return a + b;
}
