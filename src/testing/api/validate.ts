import { equalJson, isObject, type JsonObject } from '../../formats/index.js';
import { ConfigMaps, isName, isNamespace, Leases, Namespaces, Secrets } from '../../resources/index.js';
import { isKind, type Kind } from './kinds.js';
import { Failure, invalid } from './status.js';
import type { Stored } from './storage.js';

const DNS_NAME = /^(?=.{1,253}$)[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;
const LABEL_VALUE = /^(?=.{0,63}$)([a-z\d]([\w.-]*[a-z\d])?)?$/i;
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
  const { name, labels = {}, annotations = {}, ownerReferences = [], finalizers = [] } = object.metadata;
  const subject = { kind: kind.kind, name };
  const check = (field: string, value: unknown, holds: boolean, rule: string): void => {
    if (!holds) throw invalid(subject, `metadata.${field}`, 'Invalid', `${JSON.stringify(value)}: ${rule}`);
  };

  if (!name) throw invalid(subject, 'metadata.name', 'Required', 'name or generateName is required');
  if (isKind(kind, Namespaces)) check('name', name, isNamespace.test(name), `must be ${isNamespace.expected}`);
  else if (kind.hasFreeNames) check('name', name, isName.test(name), `must be ${isName.expected}`);
  else check('name', name, DNS_NAME.test(name), 'must be a lowercase RFC 1123 subdomain');

  for (const [key, value] of Object.entries(labels)) {
    check('labels', key, isQualifiedName(key), 'must be a qualified name');
    check(
      'labels',
      value,
      LABEL_VALUE.test(value),
      'must be up to 63 letters and digits, with "-", "_" or "." between',
    );
  }
  for (const key of Object.keys(annotations)) {
    check('annotations', key, isQualifiedName(key.toLowerCase()), 'must be a qualified name');
  }
  const bytes = Buffer.byteLength(Object.entries(annotations).flat().join(''));
  check('annotations', bytes, bytes <= MAX_ANNOTATION_BYTES, `may not be more than ${MAX_ANNOTATION_BYTES} bytes`);
  for (const finalizer of finalizers) {
    const lacksDomain = STRICT_GROUPS.includes(kind.group) && !finalizer.includes('/');
    const isValid = STANDARD_FINALIZERS.includes(finalizer) || (isQualifiedName(finalizer) && !lacksDomain);
    check('finalizers', finalizer, isValid, 'must be a qualified name, such as "example.com/cleanup"');
  }
  for (const owner of ownerReferences) {
    const isComplete = [owner.apiVersion, owner.kind, owner.name, owner.uid].every((part) => part && isString(part));
    check('ownerReferences', owner.name, isComplete, 'must have an apiVersion, a kind, a name and a uid');
  }
  const controllers = ownerReferences.filter(({ controller }) => controller).map((owner) => owner.name);
  check('ownerReferences', controllers, controllers.length < 2, 'Only one reference can have Controller set to true');

  if (before?.metadata.deletionTimestamp && finalizers.some((one) => !before.metadata.finalizers?.includes(one))) {
    const problem = 'no new finalizers can be added if the object is being deleted';
    throw invalid(subject, 'metadata.finalizers', 'Forbidden', problem);
  }
  for (const field of before?.immutable && holdsData(kind) ? ['immutable', 'data', 'binaryData'] : []) {
    if (equalJson(object[field], before?.[field])) continue;
    throw invalid(subject, field, 'Forbidden', 'field is immutable when `immutable` is set');
  }
}

function isQualifiedName(key: string): boolean {
  const slash = key.indexOf('/');
  const name = key.slice(slash + 1);
  return name !== '' && LABEL_VALUE.test(name) && (slash < 0 || DNS_NAME.test(key.slice(0, slash)));
}
