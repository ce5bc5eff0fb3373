import { formatDuration } from '../../base/time/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import {
  deploy,
  readManifests,
  undeploy,
  type DeployPlan,
  type ManifestObject,
  type UndeployOptions,
} from '../../manifests/index.js';
import type { ObjectProgress, WaitProgress } from '../../wait/index.js';
import { wrongCall } from '../exit.js';
import { connectWith, type ConnectionFlags } from '../flags.js';
import { loadRules } from '../modules.js';
import { printOutcome } from '../outcome.js';
import type { Session } from '../session.js';
import type { Display } from '../wait/display.js';
import { liveDisplay } from '../wait/live-display.js';
import { plainDisplay } from '../wait/plain-display.js';
import { printPlan, summarize } from './plan.js';

/** The flags of `kube-informers undeploy`. */
export interface UndeployFlags extends ConnectionFlags {
  readonly namespace?: string;
  readonly dryRun?: boolean;
  readonly prune?: readonly string[];
  /** In milliseconds. */
  readonly timeout: number;
  readonly output: 'text' | 'json';
}

/** The flags of `kube-informers deploy`. */
export interface DeployFlags extends UndeployFlags {
  readonly filename: readonly string[];
  readonly recursive?: boolean;
  readonly stages?: boolean;
  readonly replace?: readonly string[];
  readonly adopt?: boolean;
  readonly failFast?: boolean;
  readonly rules?: string;
}

/** Returns when the set is as the files say, and ready. */
export async function runDeploy(name: string, flags: DeployFlags, session: Session): Promise<void> {
  const { filename, recursive, replace, adopt, failFast: failOn } = flags;
  const { stdin, signal } = session;
  const stages: ManifestObject[][] = [];
  for (const paths of flags.stages ? filename : [filename]) {
    stages.push(await readManifests(paths, { recursive, stdin, signal }));
  }
  const rules = await loadRules(flags.rules);
  await shown(
    (cluster, options) => deploy(cluster, stages, { ...options, replace, adopt, failOn, rules }),
    name,
    flags,
    session,
  );
}

/** Returns when the set is gone. */
export function runUndeploy(name: string, flags: UndeployFlags, session: Session): Promise<void> {
  return shown(undeploy, name, flags, session);
}

/** Does the work, and shows its plan and its waits. */
async function shown(
  work: (cluster: Cluster, options: UndeployOptions) => Promise<DeployPlan>,
  name: string,
  flags: UndeployFlags,
  session: Session,
): Promise<void> {
  const { namespace, dryRun, prune, timeout: timeoutMs } = flags;
  const { out, clock, signal } = session;
  if (timeoutMs <= 0) throw wrongCall('--timeout must be above 0');
  const startedAt = clock.now();
  const elapsedMs = (): number => Math.round(clock.now() - startedAt);
  // Each stage has a wait of its own, and all are shown as one.
  const objects = new Map<string, ObjectProgress>();
  const run = async (onPlan: (plan: DeployPlan) => void, show?: Display['show']): Promise<void> => {
    const onProgress = (progress: WaitProgress): void => {
      for (const object of progress.objects) objects.set(`${object.apiVersion} ${object.label}`, object);
      show?.({ ...progress, objects: [...objects.values()] });
    };
    await using cluster = await connectWith(flags, session);
    await work(cluster, { name, namespace, dryRun, prune, timeoutMs, signal, onPlan, onProgress });
  };

  if (flags.output === 'json') {
    let plan: DeployPlan = { changes: [], spared: [], skipped: [] };
    const report = (): object => ({
      message: summarize(plan),
      elapsedMs: elapsedMs(),
      ...plan,
      objects: [...objects.values()],
    });
    return printOutcome(() => run((made) => (plan = made)), report, session);
  }

  let display: Display | undefined;
  const open = (): Display =>
    out.interactive ? liveDisplay(session, elapsedMs, timeoutMs) : plainDisplay(session, elapsedMs);
  try {
    await run(
      (plan) => printPlan(plan, session),
      (progress) => (display ??= open()).show(progress),
    );
  } finally {
    display?.[Symbol.dispose]();
  }
  out.line(['green', dryRun ? 'This was a dry run: nothing has changed' : `Done after ${formatDuration(elapsedMs())}`]);
}
