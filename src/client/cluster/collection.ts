import { is } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import { isObject, type JsonObject } from '../../base/formats/index.js';
import { checkResource, isNamespace, type Resource } from '../../objects/resources/index.js';
import {
  fieldSelectorText,
  labelSelectorText,
  type FieldSelectorInput,
  type LabelSelectorInput,
} from '../../objects/selectors/index.js';
import type { DecodeOptions } from '../codec/index.js';
import { describeRequest, type ApiRequest } from './request.js';

/** Which objects of a resource are meant. */
export interface CollectionOptions {
  /** Only this namespace. Default: all. A resource without namespaces ignores it, as in kubectl. */
  readonly namespace?: string | undefined;
  /** Only objects whose labels match. */
  readonly labelSelector?: LabelSelectorInput | undefined;
  /** Only objects whose fields match. */
  readonly fieldSelector?: FieldSelectorInput | undefined;
}

/** The rules for {@link CollectionOptions}. */
export const COLLECTION_RULES = {
  namespace: isNamespace,
  labelSelector: is.checkedLater,
  fieldSelector: is.checkedLater,
};

/** The objects that a list or a watch is about, in the form in which the server is told. */
export interface Collection extends DecodeOptions {
  readonly resource: Resource;
  readonly namespace: string | undefined;
  readonly labelSelector: string;
  readonly fieldSelector: string;
  readonly metadataOnly: boolean;
}

/** Parses the options into a collection. Throws for an invalid resource or selector. */
export function toCollection(
  resource: Resource,
  options: CollectionOptions & { readonly metadataOnly?: boolean | undefined },
): Collection {
  checkResource(resource);
  return {
    resource,
    namespace: resource.namespaced ? options.namespace : undefined,
    labelSelector: labelSelectorText(options.labelSelector),
    fieldSelector: fieldSelectorText(options.fieldSelector),
    metadataOnly: options.metadataOnly ?? false,
  };
}

/** A list or watch of the collection. Both are built here, so that they cannot select different things. */
export function collectionRequest(
  verb: 'list' | 'watch',
  collection: Collection,
  query: ApiRequest['query'],
): ApiRequest {
  const { resource, namespace, labelSelector, fieldSelector, metadataOnly, mayFreeze, cached } = collection;
  const target = { resource, namespace };
  return { verb, target, query: { labelSelector, fieldSelector, ...query }, metadataOnly, mayFreeze, cached };
}

/** An error about a list or watch of the collection. */
export function collectionError(
  code: KubeError['code'],
  verb: 'list' | 'watch',
  collection: Collection,
  problem: string,
): KubeError {
  return new KubeError(code, `Cannot ${describeRequest({ verb, target: collection })}: ${problem}`);
}

/** Gives an item the shape that it has on every path. The server leaves `kind` and `apiVersion` off list items. */
export function withType({ resource, metadataOnly }: Collection, item: JsonObject): JsonObject {
  const { kind, apiVersion } = resource;
  if (metadataOnly) return { kind, apiVersion, metadata: item.metadata };
  return item.kind && item.apiVersion ? item : Object.assign({ kind, apiVersion, ...item }, { kind, apiVersion });
}

/** The resourceVersion in an object's or a list's metadata, if it holds one. */
export function versionIn(metadata: unknown): string | undefined {
  const version = isObject(metadata) ? metadata.resourceVersion : undefined;
  return typeof version === 'string' && version !== '' ? version : undefined;
}
