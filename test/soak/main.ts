import { randomBytes } from 'node:crypto';
import { Command, InvalidArgumentError } from 'commander';
import type { ControlPlaneOptions } from '../support/control-plane.js';
import { soak, Tally, type Goal } from './soak.js';

/** One server with its watch cache, and one that streams from etcd, where a compaction expires a watch. */
const SERVERS: ControlPlaneOptions[] = [{}, { lists: 'streaming' }];

function positive(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError('Give a number above 0.');
  return Number(text);
}

const { minutes, faults, writes, seed } = new Command('npm run soak --')
  .description(
    'Holds informers to a real kube-apiserver through resets, black holes, a lost etcd, SIGKILL and compaction.',
  )
  .option('--minutes <number>', 'run at least this long', positive, 10)
  .option('--faults <number>', 'inject at least this many faults', positive, 200)
  .option('--writes <number>', 'make at least this many writes', positive, 50_000)
  .option('--seed <text>', 'the seed of the choices', randomBytes(4).toString('hex'))
  .parse()
  .opts<Goal & { seed: string }>();

console.log(`Seed ${seed}, Node ${process.version}`);
const startedAt = performance.now();
const tally = new Tally();
const share = { minutes: minutes / SERVERS.length, faults: faults / SERVERS.length, writes: writes / SERVERS.length };
for (const [index, server] of SERVERS.entries()) {
  if (tally.divergences.length === 0) await soak(server, share, `${seed}/${index}`, tally);
}

const kinds = [...new Set(tally.faults)].map((kind) => `${kind} ${tally.faults.filter((f) => f === kind).length}`);
const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
const noticed = (ms: number) => (ms ? `noticed within ${seconds(ms)}` : 'none lasted');
console.log(`
Minutes       ${((performance.now() - startedAt) / 60_000).toFixed(1)}
Faults        ${tally.faults.length} (${kinds.sort().join(', ')})
Writes        ${tally.writes}
Events        ${tally.events}
Recoveries    ${tally.reconnects}, with ${tally.relists} relists; the slowest took ${seconds(tally.slowestRecoveryMs)}
Black holes   ${noticed(tally.slowestNoticeMs['black hole'])}
Lost etcd     ${noticed(tally.slowestNoticeMs['lost etcd'])}
Comparisons   ${tally.comparisons}
Divergences   ${tally.divergences.length}`);
for (const divergence of tally.divergences.slice(0, 20)) console.error(`  ${divergence}`);
process.exitCode = tally.divergences.length > 0 ? 1 : 0;
