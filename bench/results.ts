/** Everything that is measured, with its column's heading. Less is better in each. */
export const METRICS = {
  wall: 'Wall s',
  cpu: 'CPU s',
  retained: 'Retained MB',
  rss: 'Peak RSS MB',
  stall: 'Longest stall ms',
  serverCpu: 'Server CPU s',
  wire: 'On the wire MB',
  writes: 'Writes',
  restartWrites: 'Restart: writes',
  restartWall: 'Restart: wall s',
  restartCpu: 'Restart: CPU s',
  cpuPerEvent: 'CPU µs per event',
  events: 'Events',
  fresh: 'Fresh sync MB',
  midRelist: 'Retained mid-relist MB',
  emptied: 'Retained when empty MB',
};
export type Metric = keyof typeof METRICS;

/** One run's figures. */
export type Sample = Partial<Record<Metric, number>>;
/** Each row's samples, one for each round. */
export type Samples = ReadonlyMap<string, readonly Sample[]>;

/** One figure of a table. */
export type Cell = readonly [row: string, metric: Metric];

/** A bound on a cell's median, or on its ratio to another's. */
export interface Target {
  readonly cell: Cell;
  readonly over?: Cell;
  readonly bound: readonly ['≤' | '<', number];
}

/** What a scenario measured, and what it aims for. */
export interface Result {
  readonly title: string;
  readonly metrics: readonly Metric[];
  readonly samples: Samples;
  readonly targets: readonly Target[];
}

/** The median and the range of a cell, if it was measured. */
export function summarize(samples: Samples, [row, metric]: Cell) {
  const values = (samples.get(row) ?? [])
    .flatMap((sample) => sample[metric] ?? [])
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  if (values.length === 0) return undefined;
  const middle = (values.length - 1) / 2;
  const median = (values[Math.floor(middle)]! + values[Math.ceil(middle)]!) / 2;
  return { median, least: values[0]!, most: values.at(-1)! };
}

/** A target's figure and whether it holds, if what it compares was measured. */
export function judge(samples: Samples, { cell, over, bound: [relation, limit] }: Target) {
  const value = (summarize(samples, cell)?.median ?? NaN) / (over ? (summarize(samples, over)?.median ?? NaN) : 1);
  return Number.isNaN(value) ? undefined : { value, isMet: relation === '<' ? value < limit : value <= limit };
}

/** A figure to three digits or two decimals, whichever is shorter. */
export function format(value: number): string {
  const decimals = Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 2;
  return value.toLocaleString('en', { maximumFractionDigits: decimals });
}
