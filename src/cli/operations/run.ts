import { findCondition, runAsLeader } from '../../controller/index.js';
import { messageOf } from '../../base/errors/index.js';
import { SharedInformerFactory } from '../../caches/informer/index.js';
import { isObject } from '../../base/formats/index.js';
import {
  OperationsEngine,
  outcomeOf,
  type OperationFunctions,
  type OperationsManifest,
} from '../../operations/index.js';
import { operationSpecOf, watchOperationSpecOf } from '../../operations/objects/index.js';
import { unknownFunctions } from '../../operations/pipeline/index.js';
import { checkCrds } from '../../operations/storage/index.js';
import { keyOf } from '../../objects/resources/index.js';
import { wrongCall } from '../exit.js';
import { connectWith, type ConnectionFlags } from '../flags.js';
import { readEntries, type ManifestEntry } from '../manifests.js';
import { importDefault } from '../modules.js';
import type { Span } from '../output.js';
import type { Session } from '../session.js';

/** The flags of `kube-informers operations run`. */
export interface RunFlags extends ConnectionFlags {
  readonly functions: string;
  readonly group?: string;
  readonly filename?: readonly string[];
  readonly recursive?: boolean;
  readonly leaderElect?: boolean;
  readonly leaderElectNamespace?: string;
  readonly concurrency?: number;
  readonly concurrencyPerWatch?: number;
}

/** An outage fails every object in the same way, so each kind of error is printed once in this time. */
const QUIET_MS = 30_000;

/** Runs the engine until the command is interrupted, and prints a line for each thing that happens. */
export async function runOperations(flags: RunFlags, session: Session): Promise<void> {
  const { group, filename, concurrency, concurrencyPerWatch } = flags;
  const { signal } = session;
  if (!group && !filename) throw wrongCall('Give --group GROUP to run the objects in the cluster, or -f MANIFESTS');
  if (flags.leaderElectNamespace && !flags.leaderElect)
    throw wrongCall('--leader-elect-namespace needs --leader-elect');
  const entries = filename ? ownEntries(await readEntries(filename, session, flags), session) : [];
  const functions = await loadFunctions(flags.functions);

  await using cluster = await connectWith(flags, session);
  const engine = new OperationsEngine(new SharedInformerFactory(cluster), {
    functions,
    group,
    concurrency,
    concurrencyPerWatch,
  });
  for (const { object, source } of entries) {
    try {
      engine.apply(object as unknown as OperationsManifest);
    } catch (error) {
      throw wrongCall(`${source}: ${messageOf(error)}`);
    }
  }
  checkEntries(entries, functions, session);
  narrate(engine, session);
  if (!group || !flags.leaderElect) {
    await engine.run({ signal });
    return;
  }

  // A replica that could never work must say so now, and not when its turn comes.
  await checkCrds(cluster, group, signal);
  const lease = { name: `operations.${group}`, namespace: flags.leaderElectNamespace, signal };
  print(session, `Waiting for the Lease ${lease.name}`);
  await runAsLeader(cluster, lease, (leading) => {
    print(session, `Holding the Lease ${lease.name}`);
    return engine.run({ signal: leading });
  });
}

async function loadFunctions(path: string): Promise<OperationFunctions> {
  const functions = await importDefault(path);
  if (isObject(functions) && Object.keys(functions).length > 0) return functions as OperationFunctions;
  throw wrongCall(`The default export of ${path} must map names to functions: export default { 'my-function': ... }`);
}

/** A file for Crossplane also holds its Functions, and often the objects to watch. */
function ownEntries(entries: readonly ManifestEntry[], { err }: Session): ManifestEntry[] {
  const own = new Map<string, ManifestEntry>();
  for (const entry of entries) {
    const { kind, metadata } = entry.object;
    const id = `${kind} ${metadata.name ?? metadata.generateName ?? ''}`;
    const twin = own.get(id);
    if (twin) throw wrongCall(`${entry.source}: ${id} is also at ${twin.source}`);
    if (kind === 'WatchOperation' || kind === 'Operation') own.set(id, entry);
    else err.warning(`${entry.source}: ${id} is skipped, as only a WatchOperation or an Operation is run`);
  }
  if (own.size === 0) throw wrongCall('There is no WatchOperation or Operation in the manifests');
  return [...own.values()];
}

/** Files are read once, so what is wrong in them cannot heal. But it must not stop the manifests that are right. */
function checkEntries(entries: readonly ManifestEntry[], functions: OperationFunctions, { err }: Session): void {
  const problems = entries.flatMap(({ object, source }) => {
    const problem = problemWith(object as unknown as OperationsManifest, functions);
    return problem ? [`${source}: ${problem}`] : [];
  });
  if (problems.length > 0 && problems.length === entries.length) throw wrongCall(problems.join('\n'));
  for (const problem of problems) err.warning(problem);
}

function problemWith(manifest: OperationsManifest, functions: OperationFunctions): string | undefined {
  try {
    const spec =
      manifest.kind === 'Operation' ? operationSpecOf(manifest) : watchOperationSpecOf(manifest).operationTemplate.spec;
    return unknownFunctions(spec, functions)?.message;
  } catch (error) {
    return messageOf(error);
  }
}

function print({ out, clock }: Session, ...spans: Span[]): void {
  out.line(['dim', `${clock.date().toISOString()} `], ...spans);
}

function narrate(engine: OperationsEngine, session: Session): void {
  const states = new Map<string, string>();
  /** Notes an object's state, and tells whether it is news. */
  const isNews = (id: string, state: string, isGone: boolean): boolean => {
    const hasChanged = states.get(id) !== state;
    if (isGone) states.delete(id);
    else states.set(id, state);
    return hasChanged && !isGone;
  };

  engine.on('watchOperation', (object, { isGone }) => {
    const id = `WatchOperation ${object.metadata.name}`;
    const reason = findCondition(object, 'Watching')?.reason ?? 'WatchStarting';
    if (isNews(id, reason, isGone) && reason !== 'WatchStarting') print(session, `${id}: ${reason}`);
  });
  engine.on('operation', (operation, { isGone }) => {
    const id = `Operation ${operation.metadata.name}`;
    const outcome = outcomeOf(operation);
    // One that has finished when it is first seen is history.
    const wasSeen = states.has(id);
    if (!isNews(id, outcome ?? 'unfinished', isGone) || !outcome || !wasSeen) return;
    const { trigger } = operation.spec;
    const cause = trigger ? ` (${trigger.kind} ${keyOf(trigger)} ${trigger.event.toLowerCase()})` : '';
    print(session, `${id}: `, [outcome === 'succeeded' ? 'green' : 'red', outcome], cause);
  });
  engine.on('event', ({ type, kind, name, reason, message }) => {
    print(session, `${kind} ${name}: `, [type === 'Warning' ? 'yellow' : 'cyan', `${type} ${reason}`], `: ${message}`);
  });
  const warnedAt = new Map<string, number>();
  engine.on('error', ({ code, message }) => {
    const { clock, err } = session;
    if (clock.now() - (warnedAt.get(code) ?? -Infinity) < QUIET_MS) return;
    warnedAt.set(code, clock.now());
    err.warning(`${clock.date().toISOString()} ${message}`);
  });
}
