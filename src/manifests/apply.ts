// The engine without a set: it applies every object, marks none, and removes nothing.
import { checkOptions, is, type Rule } from '../base/arguments/index.js';
import { callbackError, callSafely, warn } from '../base/errors/index.js';
import { checkCluster, type Cluster } from '../client/cluster/index.js';
import {
  blame,
  inOrder,
  isCrd,
  Writer,
  type Declaration,
  type ManifestObject,
  type ManifestReference,
} from '../declared/index.js';
import { CustomResourceDefinitions, isNamespace, type AnyObject, type KubeObject } from '../objects/resources/index.js';
import { Bundle } from './bundle.js';
import { Patience } from './patience.js';
import { checkServed, Prerequisites } from './prerequisites.js';

/** Options of {@link applyAll}. */
export interface ApplyAllOptions {
  /** Who owns the applied fields. Default: the `fieldManager` of `connect()`. There must be one. */
  readonly fieldManager?: string | undefined;
  /** For the objects that state none. One that states another is refused. Default: the context's. */
  readonly namespace?: string | undefined;
  /** Takes over fields that another manager owns, instead of failing with `CONFLICT`. */
  readonly force?: boolean | undefined;
  /**
   * Has the server check each object against the cluster as it is, and store nothing. It cannot check an object whose
   * namespace is new, or whose CRD is new or changed: that one is `unchecked`, and is returned as it was given.
   */
  readonly dryRun?: boolean | undefined;
  /** Rejects with `TIMEOUT` if the whole takes longer. Default: 5 minutes. `Infinity` never does. */
  readonly timeoutMs?: number | undefined;
  /** Called after each object. A dry run says `checked` or `unchecked`, and a hook of a chart is `skipped`. If it throws, applying goes on. */
  readonly onProgress?:
    ((object: ManifestReference, outcome: 'applied' | 'checked' | 'unchecked' | 'skipped') => unknown) | undefined;
  /** Rejects with `signal.reason`. */
  readonly signal?: AbortSignal | undefined;
}

const RULES: Readonly<Record<keyof ApplyAllOptions, Rule>> = {
  fieldManager: is.string,
  namespace: isNamespace,
  force: is.boolean,
  dryRun: is.boolean,
  timeoutMs: is.interval,
  onProgress: is.function,
  signal: is.signal,
};

/**
 * Applies objects with server-side apply, in an order that works: namespaces first, then CRDs, then what pods depend
 * on, then the rest, and webhooks last. Resolves to the server's objects in that order, which `waitForAll` takes.
 * Stops at the first failure with an `ApplyError`. Unlike `deploy`, it keeps no record and never deletes an object.
 *
 * @example
 * ```ts
 * const applied = await applyAll(cluster, await readManifests(['crds/']), { fieldManager: 'setup' });
 * ```
 */
export async function applyAll(
  cluster: Cluster,
  manifests: readonly (ManifestObject | KubeObject)[],
  options: ApplyAllOptions = {},
): Promise<AnyObject[]> {
  checkCluster(cluster);
  checkOptions(options, RULES);
  using patience = new Patience(cluster.clock, options.timeoutMs, options.signal, cluster.signal);
  patience.signal.throwIfAborted();
  const report: Report = (...progress) =>
    callSafely(
      () => options.onProgress?.(...progress),
      (thrown) => warn(callbackError({ role: 'onProgress' }, thrown), patience, cluster.clock),
    );
  try {
    const bundle = new Bundle([manifests], { cluster, patience, namespace: options.namespace });
    const declared: Declaration[] = [];
    for (const manifest of bundle.stages.flat()) declared.push(await bundle.declare(manifest));
    for (const hook of bundle.skipped) report(hook, 'skipped');

    const { fieldManager, force, dryRun } = options;
    const writer = new Writer(cluster, { fieldManager, force, dryRun, signal: patience.signal });
    return await (dryRun ? checkEach : applyEach)(inOrder([declared]).flat(), { cluster, patience, writer, report });
  } catch (error) {
    options.signal?.throwIfAborted();
    throw error;
  }
}

type Report = NonNullable<ApplyAllOptions['onProgress']>;

/** What one call works with. */
interface Call {
  readonly cluster: Cluster;
  readonly patience: Patience;
  readonly writer: Writer;
  readonly report: Report;
}

async function applyEach(
  declarations: Declaration[],
  { cluster, patience, writer, report }: Call,
): Promise<AnyObject[]> {
  const prerequisites = new Prerequisites(declarations);
  const crds = declarations.filter(({ object }) => isCrd(object));
  const applied: ManifestReference[] = [];
  const attempt = <T>(subject: Declaration, work: () => Promise<T>): Promise<T> =>
    patience
      .attempt(work, (error) => prerequisites.retriesFor(subject, error))
      .catch((error: unknown) => Promise.reject(blame(error, subject.reference, applied)));

  const results: AnyObject[] = [];
  for (const declaration of declarations) {
    results.push((await attempt(declaration, () => writer.apply(declaration))) ?? declaration.object);
    applied.push(declaration.reference);
    report(declaration.reference, 'applied');
    if (declaration !== crds.at(-1)) continue;
    // Only now, so that the server has been establishing all the CRDs side by side.
    for (const crd of crds) await attempt(crd, () => checkServed(cluster, crd, patience.signal));
  }
  return results;
}

async function checkEach(
  declarations: Declaration[],
  { cluster, patience, writer, report }: Call,
): Promise<AnyObject[]> {
  const changing: Declaration[] = [];
  const results: AnyObject[] = [];
  for (const declaration of declarations) {
    const { object, reference } = declaration;
    const result = await patience
      .attempt(() => writer.apply(declaration))
      .catch((error: unknown) => {
        if (new Prerequisites(declarations, changing).excuse(declaration, error)) return undefined;
        throw blame(error, reference);
      });
    results.push(result ?? object);
    report(reference, result ? 'checked' : 'unchecked');
    if (!result || !isCrd(object) || !(await isStored(cluster, result, patience))) changing.push(declaration);
  }
  return results;
}

/** Whether the CRD that a dry run returned is the one on the server. If so, the refusal of its objects is real. */
async function isStored(cluster: Cluster, { metadata }: AnyObject, { signal }: Patience): Promise<boolean> {
  const stored = await cluster
    .api(CustomResourceDefinitions)
    .get(metadata.name, { signal })
    .catch(() => undefined);
  return stored !== undefined && stored.metadata.generation === metadata.generation;
}
