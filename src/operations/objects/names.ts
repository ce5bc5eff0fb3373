import { createHash } from 'node:crypto';
import { groupOf, keyOf, type KubeObject } from '../../objects/resources/index.js';
import type { ObjectRef } from './types.js';

/** Functions and queries that were written for Crossplane look for this prefix, so it stays in every API group. */
export const PREFIX = 'ops.crossplane.io/';
/** The requirement that holds the watched object. */
export const WATCHED = `${PREFIX}watched-resource`;
/** The label that names an Operation's WatchOperation. */
export const OWNER_LABEL = `${PREFIX}watchoperation`;
/** Stands in for the version of a deleted object. */
export const DELETED_VERSION = `${PREFIX}synthetic-deleted`;

/** Tells an object from all others of its kind, namesakes included. An extension server may give no uid. */
export const idOf = ({ metadata }: KubeObject): string => metadata.uid ?? keyOf(metadata);

/** The reference to an object. */
export function refTo({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): ObjectRef {
  return { apiVersion, kind, name, ...(namespace && { namespace }) };
}

/** An object in a message: `ConfigMap shop/settings`. */
export const describe = (ref: ObjectRef): string => `${ref.kind} ${keyOf(ref)}`;

/** The name of the Operation for one version of an object, as Crossplane makes it, or for its one deletion. */
export function operationName(owner: KubeObject, object: KubeObject, isDeletion: boolean): string {
  const { namespace = '', name, uid = '', resourceVersion = '', deletionTimestamp } = object.metadata;
  const type = `${object.apiVersion.includes('/') ? '' : '/'}${object.apiVersion}, Kind=${object.kind}`;
  const state = isDeletion ? [DELETED_VERSION] : [resourceVersion, ...(deletionTimestamp ? [deletionTimestamp] : [])];
  const digest = createHash('sha256').update([type, namespace, name, uid, ...state].join('/'));
  return `${owner.metadata.name}-${digest.digest('hex').slice(0, 7)}`;
}

/** The finalizer with which a WatchOperation holds the deletion of objects. */
export const holdFinalizer = (owner: KubeObject): string => `hold-deletion.${groupOf(owner)}/${owner.metadata.name}`;

/** Whether a finalizer is that of any WatchOperation. */
export const isHoldFinalizer = (finalizer: string): boolean => finalizer.startsWith('hold-deletion.');

/** The finalizer that keeps a WatchOperation until it holds nothing. */
export const releaseFinalizer = (owner: KubeObject): string => `watchoperation.${groupOf(owner)}/release-holds`;
