// What the scenarios share: taking turns, and stating targets.
import type { CertificateFiles } from '../test/support/certificates.js';
import { LIBRARY, type Contender, type Field } from './contenders.js';
import type { Metric, Sample, Samples, Target } from './results.js';
import type { RealServer } from './servers/real.js';

/** What a scenario runs with. */
export interface Setup {
  readonly field: Field;
  readonly pods: number;
  readonly rounds: number;
  readonly tls: CertificateFiles;
  realServer(): Promise<RealServer>;
}

/** Targets for the library's ratios to a peer. */
export function against(peer: Contender, relation: '≤' | '<', limits: Sample, row: Contender = LIBRARY): Target[] {
  return (Object.entries(limits) as [Metric, number][]).map(([metric, limit]) => ({
    cell: [row, metric],
    over: [peer, metric],
    bound: [relation, limit],
  }));
}

/** Runs those of a scenario's contenders that are present. */
export function race(
  { field, rounds }: Setup,
  entrants: readonly Contender[],
  trial: (entrant: Contender) => Promise<Sample>,
) {
  const present = entrants.filter((entrant) => field.present.includes(entrant));
  return interleave(rounds, present, trial);
}

/** Gives each row one trial in each round, and has another go first each time, so that drift favours none. */
export async function interleave<Row extends string>(
  rounds: number,
  rows: Row[],
  trial: (row: Row) => Promise<Sample>,
): Promise<Samples> {
  const samples = new Map(rows.map((row) => [row, [] as Sample[]]));
  for (let round = 0; round < rounds; round++) {
    for (const turn of rows.keys()) {
      const row = rows[(round + turn) % rows.length]!;
      if (process.stderr.isTTY) process.stderr.write(`Round ${round + 1} of ${rounds}: ${row}\x1b[K\r`);
      samples.get(row)!.push(await trial(row));
    }
  }
  if (process.stderr.isTTY) process.stderr.write('\x1b[K');
  return samples;
}
