// The plan of a deploy. The server tries each write as a dry run, which gives the diff and finds what it would refuse.
import { ApiError, hasCode, KubeError } from '../base/errors/index.js';
import { isObject } from '../base/formats/index.js';
import { withStringDataEncoded, type Cluster } from '../client/cluster/index.js';
import {
  blame,
  decide,
  idOf,
  referenceTo,
  surplus,
  Writer,
  type Applied,
  type Declaration,
  type ManifestReference,
  type Member,
  type ObjectSet,
} from '../declared/index.js';
import { changedFields, type FieldChange } from '../objects/diff/index.js';
import { annotationOf, type AnyObject } from '../objects/resources/index.js';
import type { Stage } from './awaited-kinds.js';
import { sourceOf } from './objects.js';
import type { Patience } from './patience.js';
import { Prerequisites } from './prerequisites.js';

/** What a deploy does to one object. It holds none of a Secret's values. */
export interface ObjectChange extends ManifestReference {
  readonly action: 'create' | 'update' | 'replace' | 'delete' | 'none';
  /** The fields that an `update` or `replace` changes. Empty for the other actions. */
  readonly diff: readonly FieldChange[];
  /** Set if the server could not try it beforehand, because it needs another of the changes, such as a new CRD. */
  readonly unchecked?: true;
}

/** What a deploy does, as plain data. */
export interface DeployPlan {
  /** One for each declared object, in the order of applying, and then one for each that is removed. */
  readonly changes: readonly ObjectChange[];
  /** No longer declared, but kept: Namespaces, CRDs, volume claims, and what is annotated so. `prune` removes them. */
  readonly spared: readonly ManifestReference[];
  /** The hooks of a Helm chart that an install would not create. */
  readonly skipped: readonly ManifestReference[];
}

/** What a preview works with. */
interface Context {
  readonly cluster: Cluster;
  readonly patience: Patience;
  readonly set: ObjectSet;
  readonly members: readonly Member[];
}

const DRY_RUNS_AT_ONCE = 8;
/** Not the deploy's doing. */
const BOOKKEEPING = /^(status\b|metadata\.generation$)/;

/** Works out the changes. Rejects with an `ApplyError` for the first one that the server would refuse. */
export async function preview(stages: readonly Stage[], context: Context): Promise<Omit<DeployPlan, 'skipped'>> {
  const { cluster, patience, set, members } = context;
  const declarations = stages.flatMap((stage) => stage.declarations);
  const known = new Map(members.map(({ object }) => [idOf(object), object]));
  const changing = new Set(declarations.filter((one) => decide(one, known.get(one.id), set) !== 'none'));
  const prerequisites = new Prerequisites(declarations, [...changing]);
  const writer = Writer.for(set, cluster, { dryRun: true, signal: patience.signal });

  const tryApply = async (declaration: Declaration): Promise<ObjectChange> => {
    const { id, reference } = declaration;
    if (!changing.has(declaration)) return { action: 'none', ...reference, diff: [] };
    const before = known.get(id);
    try {
      return changeOf(declaration, await patience.attempt(() => writer.converge(declaration, before, set)));
    } catch (error) {
      if (!prerequisites.excuse(declaration, error)) throw blame(error, reference);
      const lacksNamespace = hasCode(error, 'NOT_FOUND') && !prerequisites.crdOf(declaration);
      if (lacksNamespace) await validateElsewhere(declaration, context);
      return {
        ...changeOf(declaration, { action: before ? 'update' : 'create', before, after: undefined }),
        unchecked: true,
      };
    }
  };
  const tryRemove = async (member: Member): Promise<ObjectChange> => {
    const reference = referenceTo(member.object);
    await patience
      .attempt(() => writer.remove(member, set))
      .catch((error: unknown) => Promise.reject(blame(error, reference)));
    return { action: 'delete', ...reference, diff: [] };
  };

  const changes: ObjectChange[][] = [];
  for (const stage of stages) {
    changes.push(await inBatches(stage.declarations, tryApply));
    changes.push(
      stage.awaited.map((one) => ({ action: 'create', ...referenceTo(one, sourceOf(one)), diff: [], unchecked: true })),
    );
  }
  const { rounds, spared } = surplus(declarations, members, set);
  changes.push(await inBatches(rounds.flat(), tryRemove));
  return { changes: changes.flat(), spared: spared.map(({ object }) => referenceTo(object)) };
}

/** An object's namespace does not exist yet. What is wrong with its own fields is wrong in any other too. */
async function validateElsewhere({ resource, object, reference }: Declaration, context: Context): Promise<void> {
  const {
    cluster,
    patience: { signal },
  } = context;
  try {
    await cluster
      .api(resource)
      .create({ ...object, metadata: { ...object.metadata, namespace: cluster.namespace } }, { dryRun: true, signal });
  } catch (error) {
    const isInvalid = error instanceof ApiError && error.code === 'INVALID' && error.causes.some(({ field }) => field);
    if (!isInvalid) return;
    const message = error.message.replace(` in namespace "${cluster.namespace}"`, '');
    throw blame(new KubeError('INVALID', message, { cause: error }), reference);
  }
}

function changeOf({ object, reference }: Declaration, { action, before, after }: Applied): ObjectChange {
  if (!before || action === 'none' || action === 'create') return { action, ...reference, diff: [] };
  // Without the server's answer, only the declared fields can be compared.
  const changed = after ? changedFields(before, after) : changedFields(before, object).filter(isDeclared);
  const diff = [...changed, ...droppedSinceKubectl(before, object, changed)];
  return { action, ...reference, diff: diff.filter(({ path }) => !BOOKKEEPING.test(path)) };
}

const isDeclared = ({ after }: FieldChange): boolean => after !== undefined && after !== null;

/** A dry run cannot take over from a client-side `kubectl apply`, so it does not show which of its fields will go. */
function droppedSinceKubectl(before: AnyObject, declared: AnyObject, shown: readonly FieldChange[]): FieldChange[] {
  const isKubectls = before.metadata.managedFields?.some(({ manager }) => manager === 'kubectl-client-side-apply');
  const applied = isKubectls
    ? parsed(annotationOf(before, 'kubectl.kubernetes.io/last-applied-configuration'))
    : undefined;
  const isNews = (change: FieldChange): boolean =>
    !isDeclared(change) && !shown.some(({ path }) => path === change.path);
  return isObject(applied) ? changedFields(withStringDataEncoded(applied), declared).filter(isNews) : [];
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

async function inBatches<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += DRY_RUNS_AT_ONCE) {
    const batch = items.slice(start, start + DRY_RUNS_AT_ONCE).map(work);
    // So that of several failures, the first in the files is told.
    await Promise.allSettled(batch);
    for (const result of batch) results.push(await result);
  }
  return results;
}
