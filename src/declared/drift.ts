// Whether an object on the server is still as it was declared. Comparing values cannot tell: the server and its webhooks
// add defaults and rewrite `0.5` as `500m`, and a field that is no longer declared looks like anybody's. So there are
// two questions. Has the declaration changed? The digest in the stamp tells. Has somebody changed a declared field?
// Then the server has taken that field from our manager, and `managedFields` tells.
import { hash } from 'node:crypto';
import { KubeError } from '../base/errors/index.js';
import { equalJson, isObject, type JsonObject } from '../base/formats/index.js';
import { annotationOf, groupKind, isApplyBy, memberOf, stepsOf, type AnyObject } from '../objects/resources/index.js';
import { STAMP, type ObjectSet } from './membership.js';

/** The server replaces these maps whole, so a key that somebody adds is a change to the declared value. */
const SELECTORS = ['selector', 'nodeSelector', 'podSelector', 'namespaceSelector', 'matchLabels'];

/**
 * A fingerprint of a declared object, in any key order. It leaves out a Secret's values, since whoever sees the
 * annotation could try out passwords against it.
 */
export function digestOf(object: AnyObject): string {
  const covered = isSecret(object)
    ? { ...object, data: Object.keys(object.data ?? {}).sort(), stringData: null }
    : object;
  try {
    return hash('sha256', JSON.stringify(inKeyOrder(covered)), 'base64url').slice(0, 22);
  } catch {
    throw new KubeError('INVALID_ARGUMENT', 'It contains itself, or is nested more than a thousand levels deep');
  }
}

/** Each object becomes a list of its keys and values, which is much quicker to make than an object in another order. */
function inKeyOrder(value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return value.map(inKeyOrder);
  if (!isObject(value) || typeof value.toJSON === 'function') return value;
  const fields: unknown[] = [];
  for (const key of Object.keys(value).sort()) if (value[key] !== undefined) fields.push(key, inKeyOrder(value[key]));
  return { fields };
}

/** Whether applying `declared`, which is stamped, would surely change nothing. */
export function isUnchanged(declared: AnyObject, live: AnyObject, { fieldManager, altered }: ObjectSet): boolean {
  if (annotationOf(live, STAMP) !== annotationOf(declared, STAMP)) return false;
  if (isSecret(declared) && !hasSameData(declared, live) && !altered.has(pairOf(declared, live))) return false;

  // The server tracks no owner for what identifies an object, and a status is its controller's.
  const { apiVersion, kind, status, metadata, ...content } = declared;
  const { labels, annotations, finalizers, ownerReferences } = metadata;
  const fields = { ...content, metadata: { labels, annotations, finalizers, ownerReferences } };
  const entries = live.metadata.managedFields;
  if (!entries) return hasValues(fields, live);
  const own = entries.find((one) => isApplyBy(fieldManager, one));
  // Taking over a Secret's old `stringData` takes two applies, and the first already carries the stamp.
  const ownKeys = stepsOf(memberOf(own?.fieldsV1, 'f:data'));
  if (isSecret(declared) && ownKeys.length > Object.keys(declared.data ?? {}).length) return false;
  const others = entries.filter((one) => one !== own).map(({ fieldsV1 }) => fieldsV1);
  return isOwned(fields, live, own?.fieldsV1, others);
}

/** Notes the server's answer to an apply, if a webhook has given a Secret other values than the declared ones. */
export function noteAnswer(declared: AnyObject, answer: AnyObject, { altered }: ObjectSet): void {
  if (isSecret(declared) && !hasSameData(declared, answer)) altered.set(pairOf(declared, answer), true);
}

const pairOf = (declared: AnyObject, stored: AnyObject): string =>
  hash('sha256', JSON.stringify(inKeyOrder([annotationOf(declared, STAMP), declared.data, stored.data])), 'base64');
const isSecret = (object: AnyObject): boolean => groupKind(object) === 'Secret';
const isEmpty = (value: unknown): boolean => !value || (typeof value === 'object' && Object.keys(value).length === 0);

/** Base64 may be written in several lines, and the server stores it in one. */
function hasSameData({ data, stringData }: AnyObject, live: AnyObject): boolean {
  const isStored = ([key, value]: [string, unknown]): boolean =>
    (typeof value === 'string' ? value.replace(/[\r\n]/g, '') : (value ?? '')) === (memberOf(live.data, key) ?? '');
  return isEmpty(stringData) && Object.entries(data ?? {}).every(isStored);
}

/** For an object without `managedFields`. It says no to what the server has rewritten, which a fresh read then settles. */
function hasValues(declared: unknown, live: unknown, key = ''): boolean {
  if (declared === undefined || declared === null) return true;
  if (Array.isArray(declared)) {
    const items: unknown[] = Array.isArray(live) ? live : [];
    return items.length === declared.length && declared.every((item, index) => hasValues(item, items[index]));
  }
  if (!isObject(declared)) return declared === live;
  if (SELECTORS.includes(key)) return equalJson(declared, live ?? {});
  return Object.entries(declared).every(([name, value]) => hasValues(value, memberOf(live, name), name));
}

/** Whether all of `declared` is in `own`. That and `others` are the same place in each manager's `fieldsV1`. */
function isOwned(declared: unknown, live: unknown, own: unknown, others: readonly unknown[]): boolean {
  if (declared === undefined || declared === null) return true;
  const isOwnedAt = (step: string, part: unknown, livePart: unknown): boolean =>
    isOwned(
      part,
      livePart,
      memberOf(own, step),
      others.map((other) => memberOf(other, step)),
    );

  if (isLeaf(own)) {
    // The value is owned whole, unless this is what remains of a map whose keys were all taken or deleted.
    const isThere = ([name, value]: [string, unknown]): boolean => isEmpty(value) || memberOf(live, name) !== undefined;
    return (
      !isObject(declared) || isEmpty(declared) || (others.every(isEmpty) && Object.entries(declared).every(isThere))
    );
  }
  if (Array.isArray(declared)) {
    // Nobody can own an empty keyed list. Any other list is owned whole, by whoever wrote it last.
    if (declared.length === 0) return isEmpty(live) || !others.some(isLeaf);
    const steps = stepsOf(own);
    const liveItems: unknown[] = Array.isArray(live) ? live : [];
    const keys = steps.map((step) => ({ step, key: JSON.parse(step.slice(2)) as unknown }));
    const isItemOwned = (item: unknown): boolean =>
      keys.some(
        ({ step, key }) =>
          hasKey(item, key) &&
          isOwnedAt(
            step,
            item,
            liveItems.find((one) => hasKey(one, key)),
          ),
      );
    return steps.length >= declared.length && declared.every(isItemOwned);
  }
  if (!isObject(declared) || isEmpty(declared)) return own !== undefined;
  return Object.entries(declared).every(([name, value]) => isOwnedAt(`f:${name}`, value, memberOf(live, name)));
}

const isLeaf = (fields: unknown): boolean => isObject(fields) && isEmpty(fields);

/** A declared item may leave a part of its key to the default, such as a port's protocol. */
function hasKey(item: unknown, key: unknown): boolean {
  if (!isObject(item)) return item === key;
  return Object.entries(key as JsonObject).every(([name, value]) => (item[name] ?? value) === value);
}
