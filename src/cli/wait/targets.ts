// From what the user named to the targets of a wait, with the server's help.
import { checkArgument } from '../../base/arguments/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import { hasCode, type KubeError } from '../../base/errors/index.js';
import { isName, isNamespace, type Resource } from '../../objects/resources/index.js';
import { parseLabelSelector } from '../../objects/selectors/index.js';
import type { WaitTarget } from '../../wait/index.js';
import { wrongCall } from '../exit.js';
import type { ManifestEntry } from '../manifests.js';
import type { Output } from '../output.js';
import type { Argument, SubjectFlags, Subjects } from './subjects.js';

/** What to wait for, with the resource that the server has for it. */
export type FoundTarget = WaitTarget & { readonly resource: Resource };

interface Context {
  readonly cluster: Cluster;
  readonly flags: SubjectFlags;
  readonly err: Output;
  readonly signal: AbortSignal;
}

/** Asks the server for the resource of each subject. Of the kinds of a category, most have no object that matches. */
export async function findTargets(
  { named, entries }: Subjects,
  context: Context,
): Promise<{ targets: FoundTarget[]; hasCategory: boolean }> {
  const { flags } = context;
  const targets: FoundTarget[] = [];
  let hasCategory = false;
  for (const argument of named) {
    const { name } = argument;
    const { resources, isCategory } = await resourcesOf(argument, context);
    hasCategory ||= isCategory;
    if (name !== undefined) checkArgument('The name', name, isName);
    const which = name === undefined ? { labelSelector: flags.selector, fieldSelector: flags.fieldSelector } : { name };
    for (const resource of resources) targets.push({ resource, namespace: namespaceOf(resource, context), ...which });
  }
  for (const entry of entries) {
    try {
      targets.push(...(await fromManifest(entry, context)));
    } catch (error) {
      const isInFile = hasCode(error, 'INVALID_ARGUMENT', 'UNKNOWN_RESOURCE');
      throw isInFile ? wrongCall(`${entry.source}: ${error.message}`) : error;
    }
  }
  return { targets, hasCategory };
}

/** The resource of that name, or else those of the category of that name, such as `all`. */
async function resourcesOf(
  { kind, name }: Argument,
  { cluster, err, signal }: Context,
): Promise<{ resources: Resource[]; isCategory: boolean }> {
  try {
    return { resources: [await cluster.resolve(kind, { signal })], isCategory: false };
  } catch (error) {
    if (!hasCode(error, 'UNKNOWN_RESOURCE')) throw error;
    const failures: KubeError[] = [];
    const served = await cluster.resources({ signal, onError: (failure) => failures.push(failure) });
    const resources = served.filter(({ categories, verbs }) => categories.includes(kind) && verbs.includes('watch'));
    if (resources.length === 0) throw error;
    if (name !== undefined)
      throw wrongCall(`${kind} is a category of kinds. Give it a selector (-l) or --all, not a name`);
    for (const { message } of failures) err.warning(`Some kinds of ${kind} may be left out. ${message}`);
    return { resources, isCategory: true };
  }
}

/** The target for an object in a file, or none if `-l` does not select it. */
async function fromManifest({ object }: ManifestEntry, context: Context): Promise<FoundTarget[]> {
  const { cluster, flags, signal } = context;
  const { apiVersion, kind, metadata } = object;
  const { name = '' } = metadata;
  const resource = await cluster.resolve({ apiVersion, kind }, { signal });
  const namespace = namespaceOf(resource, context, metadata.namespace);
  checkArgument('The name', name, isName);
  if (flags.selector !== undefined) {
    // As in kubectl, the labels on the server count. An object that is not there yet has only those in the file.
    const { items } = await cluster.api(resource).list({ namespace, fieldSelector: { 'metadata.name': name }, signal });
    if (!parseLabelSelector(flags.selector).matches((items[0] ?? object).metadata.labels)) return [];
  }
  // The uid in a saved object is left out: the file may have been applied to another cluster since.
  return [{ ...object, resource, metadata: { name, namespace } }];
}

function namespaceOf({ namespaced }: Resource, { cluster, flags }: Context, stated?: string): string | undefined {
  if (flags.allNamespaces || !namespaced) return undefined;
  const namespace = stated ?? flags.namespace ?? cluster.namespace;
  checkArgument('The namespace', namespace, isNamespace);
  if (namespace !== (flags.namespace ?? namespace)) {
    throw wrongCall(`Its namespace is ${namespace}, but -n says ${flags.namespace ?? ''}`);
  }
  return namespace;
}
