import { setTimeout as sleep } from 'node:timers/promises';
import { connect, SharedInformerFactory } from 'kube-informers';
import { preferStreamingLists, startControlPlane, type ControlPlaneOptions } from '../support/control-plane.js';
import { until } from '../support/until.js';
import { injectFault, type FaultName } from './faults.js';
import { Choices } from './random.js';
import { View, type Query } from './view.js';
import { NAMESPACES, Writer } from './writer.js';

/** The least that a run does. */
export interface Goal {
  readonly minutes: number;
  readonly faults: number;
  readonly writes: number;
}

/** What the runs have done and found. */
export class Tally {
  readonly faults: FaultName[] = [];
  readonly divergences: string[] = [];
  writes = 0;
  events = 0;
  comparisons = 0;
  relists = 0;
  reconnects = 0;
  /** The longest that a cache claimed to be live in each of the silent faults. */
  readonly slowestNoticeMs = { 'black hole': 0, 'lost etcd': 0 };
  /** The longest from the end of a round's faults until every cache was live and checked. */
  slowestRecoveryMs = 0;
}

const QUERIES: Query[] = [
  { labelSelector: 'soak' },
  { labelSelector: 'colour=red' },
  { labelSelector: 'soak', namespace: NAMESPACES },
  { labelSelector: 'soak,colour!=blue', metadataOnly: true },
];
/** Watched anew in each round, so that first syncs meet faults too. */
const NEWCOMER: Query = { labelSelector: 'soak,colour!=green' };
const MAX_FAULTS_IN_A_ROUND = 8;
const NOTICED_WITHIN_MS = 90_000;

/** Runs rounds of writes and faults on one control plane, until the goal is met or a cache diverges. */
export async function soak(server: ControlPlaneOptions, goal: Goal, seed: string, tally: Tally): Promise<void> {
  await using controlPlane = await startControlPlane(server);
  const replica = await controlPlane.startReplica();
  await using proxy = await controlPlane.startProxy();
  await using cluster = await connect({ kubeConfig: proxy.kubeConfig });
  if (server.lists === 'streaming') preferStreamingLists(cluster);
  const { gitVersion } = await controlPlane.request('GET', '/version');
  console.log(`kube-apiserver ${gitVersion}, etcd ${await controlPlane.etcdVersion()}, ${JSON.stringify(server)}`);

  // The writer draws as often as time allows, so it must not share a source with the faults.
  const choices = new Choices(`${seed}/faults`);
  const writer = new Writer(controlPlane, new Choices(`${seed}/writes`));
  await writer.prepare();
  const informers = new SharedInformerFactory(cluster);
  const open = (query: Query) => new View(informers, query, controlPlane, (found) => tally.divergences.push(found));
  const residents = QUERIES.map(open);
  await Promise.all(residents.map((view) => view.informer.synced()));

  async function noticed(fault: 'black hole' | 'lost etcd'): Promise<void> {
    const since = performance.now();
    await until(`a ${fault} to be noticed`, () => !residents.some((view) => view.isLive));
    const tookMs = performance.now() - since;
    tally.slowestNoticeMs[fault] = Math.max(tally.slowestNoticeMs[fault], tookMs);
    if (tookMs > NOTICED_WITHIN_MS) tally.divergences.push(`a ${fault} went unnoticed for ${Math.round(tookMs)} ms`);
  }

  async function recovered(): Promise<void> {
    const serial = await writer.mark();
    await until('recovery', () => residents.every((view) => view.isLive && view.hasMarkers(serial)));
  }

  /** The first fault meets live caches, and the later ones meet their recovery. */
  async function round(first?: FaultName): Promise<FaultName[]> {
    const faults: FaultName[] = [];
    const newcomer = open(NEWCOMER);
    const views = [...residents, newcomer];
    await writer.during(async () => {
      for (let left = 1 + choices.below(MAX_FAULTS_IN_A_ROUND); left > 0; left--) {
        await sleep(choices.below(1500));
        faults.push(
          await injectFault(
            { controlPlane, replica, proxy, choices, noticed, recovered },
            faults.length === 0 ? first : undefined,
          ),
        );
        await choices.pick(views).checkClaim();
      }
    });
    const healedAt = performance.now();
    // In half of the rounds, the caches have to recover while the writes go on.
    if (choices.below(2)) await writer.during(() => until('recovery', () => views.every((view) => view.isLive)));
    const serial = await writer.mark();
    await Promise.all(views.map((view) => view.checkSettled(serial)));
    tally.slowestRecoveryMs = Math.max(tally.slowestRecoveryMs, performance.now() - healedAt);
    close(newcomer);
    return faults;
  }

  function close({ informer, events, comparisons }: View): void {
    tally.events += events;
    tally.comparisons += comparisons;
    tally.relists += informer.status.relists;
    tally.reconnects += informer.status.reconnects;
    informer.stop();
  }

  const startedAt = performance.now();
  const minutes = () => (performance.now() - startedAt) / 60_000;
  const faults: FaultName[] = [];
  const isMet = () => minutes() >= goal.minutes && faults.length >= goal.faults && writer.writes >= goal.writes;
  while (!isMet() && tally.divergences.length === 0) {
    // The rarest fault must not be left to chance.
    const latest = await round(faults.length === 0 ? 'lost etcd' : undefined);
    faults.push(...latest);
    console.log(
      `  ${minutes().toFixed(1)} min, ${faults.length} faults, ${writer.writes} writes: ${latest.join(', ')}`,
    );
  }
  residents.forEach(close);
  tally.faults.push(...faults);
  tally.writes += writer.writes;
}
