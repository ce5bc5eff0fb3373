import type { Rule } from '../../base/arguments/index.js';
import { isObject, type JsonObject } from '../../base/formats/index.js';
import {
  ConfigMaps,
  isLabelName,
  isName,
  isNamespace,
  isSubdomain,
  Leases,
  Namespaces,
  Secrets,
  type ObjectMeta,
} from '../../objects/resources/index.js';
import { immutableChanges } from './immutable.js';
import { isKind, type Kind } from './kinds.js';
import { Failure, invalid, invalidFields, type FieldProblem } from './status.js';
import type { Stored } from './storage.js';

const MICRO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]\d\d:\d\d)$/;

const MAX_ANNOTATION_BYTES = 256 * 1024;
/** In these groups, any finalizer but the standard ones needs a domain. */
const STRICT_GROUPS = ['', 'apps', 'batch'];
const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

const holdsData = (kind: Kind): boolean => isKind(kind, ConfigMaps) || isKind(kind, Secrets);
const isEmpty = (value: unknown): boolean => !value || (typeof value === 'object' && !Object.keys(value).length);
const isString = (value: unknown): boolean => typeof value === 'string';
const isStringMap = (value: unknown): boolean => isObject(value) && Object.values(value).every(isString);
const isListOf = (test: (item: unknown) => boolean) => (value: unknown) => Array.isArray(value) && value.every(test);

const METADATA_TYPES = new Map<string, (value: unknown) => boolean>([
  ...['name', 'generateName', 'namespace', 'uid', 'resourceVersion'].map((field) => [field, isString] as const),
  ['labels', isStringMap],
  ['annotations', isStringMap],
  ['finalizers', isListOf(isString)],
  ['ownerReferences', isListOf(isObject)],
]);

/** Reads a body as Go would: the types of its metadata and data are checked, and what is empty there is left out. */
export function decode(kind: Kind, body: unknown): Stored {
  const refuse = (problem: string): Failure => new Failure(400, `cannot be handled as a ${kind.kind}: ${problem}`);
  if (!isObject(body)) throw refuse('the body is not an object');
  for (const field of ['kind', 'apiVersion'] as const) {
    const stated = body[field] ?? (kind.isCustom ? '' : kind[field]);
    if (stated !== kind[field]) throw refuse(`${field} must be "${kind[field]}"`);
  }
  const given = body.metadata ?? {};
  if (!isObject(given)) throw refuse('metadata is not an object');

  const metadata = Object.entries(given).filter(([, value]) => value === 0 || !isEmpty(value));
  for (const [field, value] of metadata) {
    if (METADATA_TYPES.get(field)?.(value) === false) throw refuse(`metadata.${field} has the wrong type`);
  }
  for (const field of isKind(kind, Leases) ? ['acquireTime', 'renewTime'] : []) {
    const time = (body.spec as JsonObject | undefined)?.[field] ?? undefined;
    if (time === undefined || (typeof time === 'string' && MICRO_TIME.test(time))) continue;
    throw refuse(`parsing time ${JSON.stringify(time)} as "2006-01-02T15:04:05.000000Z07:00"`);
  }
  const content: Record<string, unknown> = { ...body };
  for (const field of holdsData(kind) ? ['data', 'binaryData', 'stringData'] : []) {
    if (!isStringMap(body[field] ?? {})) throw refuse(`${field} must be a map of strings`);
    if (isEmpty(body[field])) content[field] = undefined;
  }
  const type = { kind: kind.kind, apiVersion: kind.apiVersion };
  return { ...type, ...content, ...type, metadata: { name: '', ...Object.fromEntries(metadata) } };
}

/** Refuses what a real server refuses without a schema. `before` is the object that is being replaced. */
export function validate(kind: Kind, object: Stored, before: Stored | undefined): void {
  const { name, finalizers = [] } = object.metadata;
  const subject = { group: kind.group, kind: kind.kind, name };
  if (!name) throw invalid(subject, 'metadata.name', 'Required', 'name or generateName is required');
  const nameRule = isKind(kind, Namespaces) ? isNamespace : kind.hasFreeNames ? isName : isSubdomain;
  const problems = [
    ...metadataProblems(object.metadata, 'metadata', nameRule, STRICT_GROUPS.includes(kind.group)),
    ...(before ? immutableChanges(kind, before, object) : []),
  ];
  if (before?.metadata.deletionTimestamp && finalizers.some((one) => !before.metadata.finalizers?.includes(one))) {
    const problem = 'no new finalizers can be added if the object is being deleted';
    problems.push({ type: 'Forbidden', field: 'metadata.finalizers', problem });
  }
  if (problems.length > 0) throw invalidFields(subject, problems);
}

/** What is wrong with the metadata of a resource within a custom object. It needs no name. */
export function embeddedMetadataProblems(metadata: unknown, path: string): FieldProblem[] {
  if (!isObject(metadata)) return [];
  const wellTyped = Object.entries(metadata).filter(([field, value]) => METADATA_TYPES.get(field)?.(value));
  return metadataProblems(Object.fromEntries(wellTyped), path, isName, false);
}

function metadataProblems(
  { name, namespace, labels = {}, annotations = {}, ownerReferences = [], finalizers = [] }: Partial<ObjectMeta>,
  path: string,
  nameRule: Rule,
  finalizersNeedDomain: boolean,
): FieldProblem[] {
  const problems: FieldProblem[] = [];
  const check = (field: string, value: unknown, holds: boolean, rule: string): void => {
    const problem = `${JSON.stringify(value)}: ${rule}`;
    if (!holds) problems.push({ type: 'Invalid', field: `${path}.${field}`, problem });
  };

  if (name) check('name', name, nameRule.test(name), `must be ${nameRule.expected}`);
  if (namespace) check('namespace', namespace, isNamespace.test(namespace), `must be ${isNamespace.expected}`);
  for (const [key, value] of Object.entries(labels)) {
    check('labels', key, isQualifiedName(key), 'must be a qualified name');
    check('labels', value, value === '' || isLabelName.test(value), `must be ${isLabelName.expected}`);
  }
  for (const key of Object.keys(annotations)) {
    check('annotations', key, isQualifiedName(key.toLowerCase()), 'must be a qualified name');
  }
  const bytes = Buffer.byteLength(Object.entries(annotations).flat().join(''));
  check('annotations', bytes, bytes <= MAX_ANNOTATION_BYTES, `may not be more than ${MAX_ANNOTATION_BYTES} bytes`);
  for (const finalizer of finalizers) {
    const lacksDomain = finalizersNeedDomain && !finalizer.includes('/');
    const isValid = STANDARD_FINALIZERS.includes(finalizer) || (isQualifiedName(finalizer) && !lacksDomain);
    check('finalizers', finalizer, isValid, 'must be a qualified name, such as "example.com/cleanup"');
  }
  for (const owner of ownerReferences) {
    const isComplete = [owner.apiVersion, owner.kind, owner.name, owner.uid].every((part) => part && isString(part));
    check('ownerReferences', owner.name, isComplete, 'must have an apiVersion, a kind, a name and a uid');
  }
  const controllers = ownerReferences.filter(({ controller }) => controller).map((owner) => owner.name);
  check('ownerReferences', controllers, controllers.length < 2, 'Only one reference can have Controller set to true');
  return problems;
}

function isQualifiedName(key: string): boolean {
  const slash = key.indexOf('/');
  return isLabelName.test(key.slice(slash + 1)) && (slash < 0 || isSubdomain.test(key.slice(0, slash)));
}
