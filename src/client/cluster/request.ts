import { show } from '../../base/arguments/index.js';
import type { RequestMessage } from '../../base/diagnostics/index.js';
import { holdsSecrets, resourceName, type Resource } from '../../objects/resources/index.js';
import type { DecodeOptions } from '../codec/index.js';

/** What RBAC calls a request. */
type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'deletecollection';

/** The part of a resource that a request is about. */
export interface Target {
  readonly resource: Resource;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  readonly subresource?: string | undefined;
}

/** One request to the API. Its names have been checked; escaping them is done here. */
export interface ApiRequest extends DecodeOptions {
  readonly verb: Verb;
  /** A resource, or an escaped path. */
  readonly target: Target | string;
  /** Empty and undefined values are left out. */
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>> | undefined;
  readonly body?: { readonly type: string; readonly text: string };
  /** The `Accept` header, for an answer that the caller decodes itself. */
  readonly accept?: string;
  /** Asks for metadata alone. A server may send whole objects all the same. */
  readonly metadataOnly?: boolean | undefined;
  /** How long the server may take to begin its answer. */
  readonly answerWithinMs?: number | undefined;
  /** How long the server may then fall silent. By default, as long again. */
  readonly silenceMs?: number;
}

/** The HTTP method of each verb. */
export const METHODS: Readonly<Record<Verb, string>> = {
  get: 'GET',
  list: 'GET',
  watch: 'GET',
  create: 'POST',
  update: 'PUT',
  patch: 'PATCH',
  delete: 'DELETE',
  deletecollection: 'DELETE',
};

/** The path under which a group's version is served. */
export function apiPath(apiVersion: string): string {
  return apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** The request's path and query. */
export function pathOf({ target, query = {} }: ApiRequest): string {
  let path = typeof target === 'string' ? target : targetPath(target);
  let separator = path.includes('?') ? '&' : '?';
  for (const name of Object.keys(query)) {
    const value = query[name] ?? '';
    if (value === '') continue;
    path += `${separator}${encodeURIComponent(name)}=${encodeURIComponent(value)}`;
    separator = '&';
  }
  return path;
}

function targetPath({ resource, namespace, name, subresource }: Target): string {
  const { group, version, plural } = resource;
  const step = (segment: string | undefined): string =>
    segment === undefined ? '' : `/${encodeURIComponent(segment)}`;
  const place = namespace ? `/namespaces${step(namespace)}` : '';
  return apiPath(group ? `${group}/${version}` : version) + place + step(plural) + step(name) + step(subresource);
}

/** Whether what the server says of the request could quote a Secret's data. */
export function isAboutSecrets({ target }: ApiRequest): boolean {
  return typeof target === 'string' ? /^\/api\/[^?]*\/secrets\b/.test(target) : holdsSecrets(target.resource);
}

/** The resource, with its subresource: `deployments.apps/status`. */
function resourceOf({ resource, subresource }: Target): string {
  return resourceName(resource) + (subresource ? `/${subresource}` : '');
}

/** The request as tracers see it. */
export function requestMessage(request: ApiRequest, server: string): RequestMessage {
  const { verb, target } = request;
  const resource = typeof target === 'string' ? undefined : resourceOf(target);
  return { server, method: METHODS[verb], path: pathOf(request), verb, resource };
}

/** The request in words: `get pods/status "web-0" in namespace "shop"`. */
export function describeRequest({ verb, target }: Pick<ApiRequest, 'verb' | 'target'>): string {
  if (typeof target === 'string') return `${verb} ${target}`;
  const { namespace, name } = target;
  return `${verb} ${resourceOf(target)}${name ? ` ${show(name)}` : ''}${namespace ? ` in namespace ${show(namespace)}` : ''}`;
}
