import { Failure } from './status.js';

/** What RBAC calls a request. */
export type TestVerb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'deletecollection';

/** A request that the test server has received. */
export interface TestRequest {
  readonly verb: TestVerb;
  /** The plural, such as `pods`. Undefined for discovery. */
  readonly resource: string | undefined;
  /** The resource's `apiVersion`, such as `apps/v1`. */
  readonly apiVersion: string | undefined;
  readonly namespace: string | undefined;
  readonly name: string | undefined;
  readonly subresource: string | undefined;
  /** The path, without the query. */
  readonly path: string;
  readonly query: Readonly<Record<string, string>>;
  /** When it arrived, by the `now()` of the server's clock. */
  readonly atMs: number;
}

const RESOURCE_PATH =
  /^\/(?:api\/([^/]+)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?!\/(?:status|finalize)$))?\/([^/]+)(?:\/([^/]+)(?:\/(.+))?)?$/;

/** Reads a request's method and URL. */
export function parseRequest(method: string, url: string, atMs: number): TestRequest {
  const [target = '', ...search] = url.split('?');
  const path = target.replace(/\/$/, '');
  const query = Object.fromEntries(new URLSearchParams(search.join('?')));
  const [, core, grouped, ...rest] = RESOURCE_PATH.exec(path) ?? [];
  const [namespace, resource, name, subresource] = rest.map(unescape);

  const isCollection = resource !== undefined && name === undefined;
  const verbs: Record<string, TestVerb> = {
    GET: !isCollection ? 'get' : isTrue(query.watch) ? 'watch' : 'list',
    POST: 'create',
    PUT: 'update',
    PATCH: 'patch',
    DELETE: isCollection ? 'deletecollection' : 'delete',
  };
  const verb = verbs[method];
  if (!verb) throw new Failure(405, `the server does not allow the method ${method}`);
  return { verb, resource, apiVersion: core ?? grouped, namespace, name, subresource, path, query, atMs };
}

function unescape(segment: string | undefined): string | undefined {
  try {
    return segment && decodeURIComponent(segment);
  } catch {
    throw new Failure(400, 'the path is not escaped properly');
  }
}

/** A flag in a query, as Go reads it. */
export function isTrue(value: string | undefined): boolean {
  return value !== undefined && !/^(0|false)$/i.test(value);
}

/** A whole number in a query. 0 if it is left out. */
export function numberIn(query: TestRequest['query'], name: string): number {
  const text = query[name] ?? '';
  if (!/^\d*$/.test(text)) throw new Failure(400, `${name} must be a whole number, but is ${JSON.stringify(text)}`);
  return Number(text);
}
