import { subscribe, unsubscribe, type Channel } from 'node:diagnostics_channel';
import type { EventEmitter } from 'eventemitter3';
import { Counter, Gauge, Histogram, type Registry, type RegistryContentType } from 'prom-client';
import type { Scope } from '../cancellation/index.js';

/** Labels, and an amount to add to the series that has them. */
export type Sample = readonly [labels: Record<string, string>, amount: number];

/** Makes metrics and listeners that last as long as a scope. */
export class Instruments {
  readonly #registry: Registry<RegistryContentType>;
  readonly #scope: Scope;

  constructor(registry: Registry<RegistryContentType>, scope: Scope) {
    this.#registry = registry;
    this.#scope = scope;
  }

  /** At each scrape, the counter also grows by what `read` returns. */
  counter(name: string, help: string, labelNames: string[], read: () => Sample[] = () => []): Counter {
    return new Counter({
      ...this.#define(name, help, labelNames),
      collect() {
        for (const [labels, amount] of read()) this.inc(labels, amount);
      },
    });
  }

  /** At each scrape, the gauge is what `read` returns. Samples with equal labels merge by `combine`. */
  gauge(name: string, help: string, labelNames: string[], read: () => Sample[], combine = sum): Gauge {
    return new Gauge({
      ...this.#define(name, help, labelNames),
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
  }

  histogram(name: string, help: string, labelNames: string[], buckets: number[]): Histogram {
    return new Histogram({ ...this.#define(name, help, labelNames), buckets });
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

  #define(name: string, help: string, labelNames: string[]): Definition {
    this.#scope.defer(() => this.#registry.removeSingleMetric(name));
    return { name, help, labelNames, registers: [this.#registry] };
  }
}

type Definition = ConstructorParameters<typeof Gauge>[0] & { readonly collect?: never };

function sum(a: number, b: number): number {
  return a + b;
}
