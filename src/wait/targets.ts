import type { Cluster } from '../client/cluster/index.js';
import { checkArgument, checkOptions, is } from '../base/arguments/index.js';
import { KubeError, type Status } from '../base/errors/index.js';
import {
  checkResource,
  groupKind,
  integerAt,
  isName,
  isNamespace,
  keyOf,
  resourceName,
  textAt,
  type ObjectName,
  type Resource,
} from '../objects/resources/index.js';
import {
  fieldSelectorText,
  isRecord,
  labelSelectorText,
  type FieldSelectorInput,
  type LabelSelectorInput,
} from '../objects/selectors/index.js';
import { oneLine } from '../base/formats/index.js';

/** An object or a manifest. If it has a uid, a later object of the same name does not count as the same. */
export interface NamedObject {
  readonly metadata: ObjectName & { readonly uid?: string | undefined };
}

/** All the objects that match, as they come and go. `{}` matches every one. */
export interface WaitSelector {
  readonly labelSelector?: LabelSelectorInput | undefined;
  readonly fieldSelector?: FieldSelectorInput | undefined;
  /** Default: the wait's `namespace`, and without that all. */
  readonly namespace?: string | undefined;
}

/** Which objects of a resource to wait for: one, a list, or all that match. */
export type Which = string | NamedObject | readonly (string | NamedObject)[] | WaitSelector;

/** One entry of `waitForAll`: an object by its name, all that match a selector, or an object or manifest itself. */
export type WaitTarget =
  | ({ readonly resource: Resource } & (ObjectName | WaitSelector))
  | ({ readonly apiVersion: string; readonly kind: string } & NamedObject);

/** A target with its resource found, its defaults filled in and its parts checked. */
export type Target = OneObject | AllMatching;

/** A target that is one object. */
export interface OneObject extends ObjectName {
  readonly resource: Resource;
  readonly uid: string | undefined;
  /** It is a Job that the server deletes some time after it has ended. */
  readonly hasTtl?: boolean;
}

/** A target that is all the objects that match. */
export interface AllMatching {
  readonly resource: Resource;
  readonly name?: undefined;
  readonly namespace: string | undefined;
  readonly labelSelector: string;
  readonly fieldSelector: string;
}

/** What a target without a namespace gets. */
export interface Defaults {
  readonly cluster: Cluster;
  readonly namespace: string | undefined;
}

const SELECTOR_RULES = { labelSelector: is.checkedLater, fieldSelector: is.checkedLater, namespace: isNamespace };

/** Whether `which` means exactly one object. */
export function isSingle(which: Which): which is string | NamedObject {
  if (isStatus(which)) return true;
  return !is.array.test(which) && !(is.object.test(which) && !('metadata' in (which as object)));
}

/** Checks which objects of one resource a caller means. */
export function targetsOf(resource: Resource, which: Which, defaults: Defaults): Target[] {
  checkResource(resource);
  if (isSingle(which)) return [oneObject(resource, which, defaults)];
  if (Array.isArray(which)) return Array.from(which, (one: string | NamedObject) => oneObject(resource, one, defaults));
  return [selection(resource, which as WaitSelector, defaults)];
}

/** Checks targets of mixed kinds, and asks the server for the resources of those that state only their type. */
export async function resolveTargets(
  targets: readonly (WaitTarget | Status)[],
  defaults: Defaults,
  signal: AbortSignal,
): Promise<Target[]> {
  checkArgument('targets', targets, is.array);
  const resolved: Target[] = [];
  // One after the other, so that discovery's first answer serves all the objects of a group.
  for (const target of targets) {
    checkArgument('a target', target, {
      expected: 'an object, a manifest, { resource, name } or { resource, labelSelector }',
      test: (value) => is.object.test(value) && ('resource' in target || 'metadata' in target || isStatus(value)),
    });
    if (isStatus(target)) {
      const name = [target.details?.kind, target.details?.group].filter(Boolean).join('.');
      resolved.push(oneObject(await defaults.cluster.resolve(name, { signal }), target, defaults));
    } else if ('metadata' in target) {
      const resource = await defaults.cluster.resolve({ apiVersion: target.apiVersion, kind: target.kind }, { signal });
      resolved.push(oneObject(resource, target, defaults));
    } else {
      const { resource, ...rest } = target;
      if ('name' in rest) checkOptions(rest, { name: isName, namespace: isNamespace });
      resolved.push(...targetsOf(resource, 'name' in rest ? { metadata: rest } : rest, defaults));
    }
  }
  return resolved;
}

/** A target as messages call it: `Deployment shop/web`, or `pods matching app=web in shop`. */
export function labelOf(target: Target): string {
  if (target.name !== undefined) return `${target.resource.kind} ${oneLine(keyOf(target))}`;
  const { resource, namespace, labelSelector, fieldSelector } = target;
  const selector = [labelSelector, fieldSelector].filter(Boolean).join(',');
  return oneLine(
    resourceName(resource) + (selector && ` matching ${selector}`) + (namespace ? ` in ${namespace}` : ''),
  );
}

const isStatus = (value: unknown): value is Status => groupKind(value) === 'Status';

/** The object that the Status of a deletion is about. It names a resource in `kind`, and no namespace. */
function deletedObject(resource: Resource, { status, details }: Status): NamedObject {
  const { name = '', uid, kind } = details ?? {};
  if (status === 'Success' && kind === resource.plural) return { metadata: { name, uid } };
  throw new KubeError('INVALID_ARGUMENT', `The Status is not that of a deleted ${resource.kind}`);
}

function oneObject(resource: Resource, given: string | NamedObject | Status, defaults: Defaults): OneObject {
  const which = isStatus(given) ? deletedObject(resource, given) : given;
  const kind = textAt(which, 'kind');
  if (kind && kind !== resource.kind) {
    throw new KubeError('INVALID_ARGUMENT', `Expected a ${resource.kind}, but was given a ${oneLine(kind)}`);
  }
  const metadata = is.object.test(which) ? (which as NamedObject).metadata : { name: which as string };
  checkArgument('metadata', metadata, is.object);
  const { name, uid } = metadata;
  const namespace = resource.namespaced
    ? (metadata.namespace ?? defaults.namespace ?? defaults.cluster.namespace)
    : undefined;
  checkArgument('name', name, isName);
  if (namespace !== undefined) checkArgument('namespace', namespace, isNamespace);
  const hasTtl = groupKind(resource) === 'Job.batch' && integerAt(which, 'spec.ttlSecondsAfterFinished') !== undefined;
  return { resource, name, namespace, uid, hasTtl };
}

function selection(resource: Resource, selector: WaitSelector, defaults: Defaults): AllMatching {
  // A promise or a Set has no keys of its own, and would pass for the selector that matches everything.
  checkArgument('the objects to wait for', selector, {
    expected: 'a name, an object, an array of those, or { labelSelector }',
    test: isRecord,
  });
  checkOptions(selector, SELECTOR_RULES);
  return {
    resource,
    namespace: resource.namespaced ? (selector.namespace ?? defaults.namespace) : undefined,
    labelSelector: labelSelectorText(selector.labelSelector),
    fieldSelector: fieldSelectorText(selector.fieldSelector),
  };
}
