import { LRUCache } from 'lru-cache';
import { checkArgument, show, type Rule } from '../arguments/index.js';
import { hasCode, isPermanent, KubeError } from '../errors/index.js';
import { isObject, type JsonObject } from '../formats/index.js';
import { defineResource, type AnyObject, type Resource } from '../resources/index.js';
import type { Client } from './client.js';
import { apiPath } from './request.js';

/** The type that a manifest states. */
export interface TypeMeta {
  readonly apiVersion: string;
  readonly kind: string;
}

/** A resource, and what kubectl calls it. */
interface Served {
  readonly resource: Resource<AnyObject>;
  readonly names: readonly unknown[];
  readonly shortNames: readonly unknown[];
}

type Fetch = (path: string) => Promise<JsonObject>;

const isApiVersion: Rule = {
  expected: 'a version such as "v1" or "apps/v1"',
  test: (value) => typeof value === 'string' && /^([a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*$/.test(value),
};
const isResourceName: Rule = {
  expected: 'a name such as "deploy" or "deployments.apps", or { apiVersion, kind }',
  test: (value) => typeof value === 'string' && /^[a-z\d][a-z\d.-]*$/i.test(value),
};
/** An aggregated API that hangs must not hold up the answer about all the others. */
const ANSWER_WITHIN_MS = 10_000;

/** Asks the server which resources it serves, and remembers the answers. */
export class Discovery {
  readonly #client: Client;
  readonly #documents = new LRUCache<string, JsonObject>({ max: 1000 });

  constructor(client: Client) {
    this.#client = client;
  }

  /** Finds a resource. What the remembered answers lack is asked for again, as a CRD may have been installed since. */
  async resolve(wanted: string | TypeMeta, signal: AbortSignal | undefined): Promise<Resource<AnyObject>> {
    const find = isObject(wanted) ? byType(wanted as TypeMeta) : byName(wanted as string);
    const fetch: Fetch = async (path) => {
      const request = { verb: 'get', target: path, answerWithinMs: ANSWER_WITHIN_MS } as const;
      const document = this.#documents.get(path) ?? (await this.#client.object(request, signal));
      this.#documents.set(path, document);
      return document;
    };
    signal?.throwIfAborted();
    const remembers = this.#documents.size > 0;
    try {
      return await find(fetch);
    } catch (error) {
      if (!remembers || !hasCode(error, 'UNKNOWN_RESOURCE')) throw error;
      this.#documents.clear();
      return find(fetch);
    }
  }
}

function byType({ apiVersion, kind }: TypeMeta): (fetch: Fetch) => Promise<Resource<AnyObject>> {
  checkArgument('apiVersion', apiVersion, isApiVersion);
  checkArgument('kind', kind, { expected: 'a kind such as "Deployment"', test: isResourceName.test });
  return async (fetch) => {
    const match = (await served(fetch, apiVersion)).find(({ resource }) => resource.kind === kind);
    if (match) return match.resource;
    throw new KubeError('UNKNOWN_RESOURCE', `The server has no kind ${kind} in ${apiVersion}. Is its CRD installed?`);
  };
}

/** Takes `name`, `name.group` and `name.version.group`, and prefers groups in the server's order, as kubectl does. */
function byName(text: string): (fetch: Fetch) => Promise<Resource<AnyObject>> {
  checkArgument('resource', text, isResourceName);
  const [name, ...rest] = text.toLowerCase().split('.');
  const qualifier = rest.join('.');
  const isNamed = ({ names }: Served): boolean => names.includes(name);
  const qualifies = (apiVersion: string): boolean => {
    const { group, version } = split(apiVersion);
    return ['', `${version}.${group}`, version].includes(qualifier) || `${group}.`.startsWith(`${qualifier}.`);
  };

  return async (fetch) => {
    const core = qualifies('v1') ? await served(fetch, 'v1') : [];
    const inCore = core.find(isNamed);
    if (inCore) return inCore.resource;

    const apiVersions = apiVersionsIn(await fetch('/apis')).filter(qualifies);
    const answers = await Promise.allSettled(apiVersions.map((apiVersion) => served(fetch, apiVersion)));
    const all = [...core, ...answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))];
    const match = all.find(isNamed) ?? all.find(({ shortNames }) => shortNames.includes(name));
    const failures = answers.flatMap((answer) => (answer.status === 'rejected' ? [answer.reason as unknown] : []));
    for (const failure of failures) if (!(failure instanceof KubeError) || failure.code === 'STOPPED') throw failure;
    if (match) return match.resource;

    const [failure] = (failures as KubeError[]).sort((a, b) => Number(isPermanent(b)) - Number(isPermanent(a)));
    const advice = failure ? `Some groups could not be asked. ${failure.message}` : 'Is its CRD installed?';
    throw new KubeError('UNKNOWN_RESOURCE', `The server has no resource called ${show(text)}. ${advice}`);
  };
}

function split(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

const objectsIn = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);

/** Every group's versions, the preferred one first. */
function apiVersionsIn({ groups }: JsonObject): string[] {
  const versions = objectsIn(groups).flatMap((group) => [
    ...objectsIn([group.preferredVersion]),
    ...objectsIn(group.versions),
  ]);
  return [...new Set(versions.map(({ groupVersion }) => groupVersion))].filter(isApiVersion.test) as string[];
}

async function served(fetch: Fetch, apiVersion: string): Promise<Served[]> {
  const { resources } = await fetch(apiPath(apiVersion)).catch((error: unknown) =>
    hasCode(error, 'NOT_FOUND') ? { resources: [] } : Promise.reject(error),
  );
  return objectsIn(resources)
    .filter(({ name }) => !String(name).includes('/'))
    .map(({ name, singularName, kind, namespaced, shortNames }) => ({
      resource: defineResource({
        ...split(apiVersion),
        kind: String(kind),
        plural: String(name),
        namespaced: namespaced === true,
      }),
      names: [name, singularName, String(kind).toLowerCase()],
      shortNames: Array.isArray(shortNames) ? shortNames : [],
    }));
}
