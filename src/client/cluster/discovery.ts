// Which resources a server serves, and which of them a name or a manifest means. The rules are kubectl's.
import { checkArgument, matching, show } from '../../base/arguments/index.js';
import type { SharedAnswers } from '../../base/cancellation/index.js';
import { hasCode, isPermanent, KubeError } from '../../base/errors/index.js';
import { isObject, type JsonObject } from '../../base/formats/index.js';
import {
  defineResource,
  resourceName,
  splitApiVersion,
  type AnyObject,
  type Resource,
} from '../../objects/resources/index.js';
import type { Client } from './client.js';
import { apiPath } from './request.js';

/** The type that a manifest states. */
export interface TypeMeta {
  readonly apiVersion: string;
  readonly kind: string;
}

/** A resource, with all that the server says of it. */
export interface ServedResource extends Resource<AnyObject> {
  /** Such as `deployment`. */
  readonly singular: string;
  /** Such as `deploy`. */
  readonly shortNames: readonly string[];
  /** The sets that it belongs to, such as `all`. */
  readonly categories: readonly string[];
  /** What can be done with it, such as `list` and `watch`. */
  readonly verbs: readonly string[];
}

/** Options of `cluster.resources()`. */
export interface ResourcesOptions {
  /**
   * Hears of each group that does not answer, such as that of a metrics server that is down, and the group is left out.
   * Without it, the call rejects.
   */
  readonly onError?: ((error: KubeError) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

type Fetch = (path: string) => Promise<JsonObject>;
type Find = (fetch: Fetch) => Promise<ServedResource>;

const isApiVersion = matching('a version such as "v1" or "apps/v1"', /^([a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*$/);
const isResourceName = matching(
  'a name such as "deploy" or "deployments.apps", or { apiVersion, kind }',
  /^[a-z\d][a-z\d.-]*$/i,
);
const GROUPS_PATH = '/apis';
/** An aggregated API that hangs must not hold up the answer about all the others. */
const ANSWER_WITHIN_MS = 10_000;
/** CRDs are removed, and change their versions, so no answer is believed for longer. */
const REMEMBER_MS = 30_000;

/** The one reader of a server's discovery documents. They are the same for every user, so `as()` shares it. */
export class Discovery {
  readonly #client: Client;
  readonly #answers: SharedAnswers;

  constructor(client: Client, answers: SharedAnswers) {
    this.#client = client;
    this.#answers = answers;
  }

  /** Finds a resource. What the remembered answers lack is asked for again, as a CRD may have been installed since. */
  async resolve(wanted: string | TypeMeta, signal: AbortSignal): Promise<Resource<AnyObject>> {
    const find = isObject(wanted) ? byType(wanted as TypeMeta) : byName(wanted as string);
    signal.throwIfAborted();
    const fetched = new Set<string>();
    const remembered = new Set<string>();
    const recall: Fetch = async (path) => {
      const document = await this.#read(path, REMEMBER_MS, signal, () => fetched.add(path));
      if (!fetched.has(path)) remembered.add(path);
      return document;
    };
    const found = await find(recall).catch((error: unknown) => {
      if (remembered.size === 0 || !hasCode(error, 'UNKNOWN_RESOURCE')) throw error;
      return find((path) => this.#read(path, 0, signal));
    });
    return defineResource(found);
  }

  /** Every resource that is served now, in the most preferred version that has it. */
  async resources(onError: ResourcesOptions['onError'], signal: AbortSignal): Promise<ServedResource[]> {
    const apiVersions = ['v1', ...(await this.apiVersions(0, signal))];
    const { resources, failures } = await servedInAll((path) => this.#read(path, 0, signal), apiVersions);
    for (const failure of failures) {
      if (!onError) throw failure;
      onError(failure);
    }
    const names = resources.map(resourceName);
    return resources.filter((resource, index) => names.indexOf(resourceName(resource)) === index);
  }

  /** The versions of every group but the core, each group's preferred one first. */
  async apiVersions(maxAgeMs: number, signal: AbortSignal): Promise<string[]> {
    return apiVersionsIn(await this.#read(GROUPS_PATH, maxAgeMs, signal));
  }

  /** What one version serves, such as `pods` and `pods/status`. Undefined if the server has no list for that version. */
  async namesIn(apiVersion: string, maxAgeMs: number, signal: AbortSignal): Promise<string[] | undefined> {
    const { resources } = await this.#read(apiPath(apiVersion), maxAgeMs, signal);
    return Array.isArray(resources) ? objectsIn(resources).map(({ name }) => String(name)) : undefined;
  }

  /** A version's document is empty if it is not found. The list of groups must be there. */
  #read(path: string, maxAgeMs: number, signal: AbortSignal, onRequest?: () => void): Promise<JsonObject> {
    return this.#answers.get(path, maxAgeMs, signal, async () => {
      onRequest?.();
      try {
        return await this.#client.object({ verb: 'get', target: path, answerWithinMs: ANSWER_WITHIN_MS }, signal);
      } catch (error) {
        if (hasCode(error, 'NOT_FOUND') && path !== GROUPS_PATH) return {};
        throw error;
      }
    });
  }
}

function byType({ apiVersion, kind }: TypeMeta): Find {
  checkArgument('apiVersion', apiVersion, isApiVersion);
  checkArgument('kind', kind, { expected: 'a kind such as "Deployment"', test: isResourceName.test });
  return async (fetch) => {
    const match = pick(await servedIn(fetch, apiVersion), (resource) => resource.kind === kind);
    if (match) return match;
    const advice = 'Check the spelling of both, and that its CRD is installed.';
    throw new KubeError('UNKNOWN_RESOURCE', `The server has no kind ${kind} in ${apiVersion}. ${advice}`);
  };
}

/** Takes `name`, `name.group` and `name.version.group`, and prefers groups in the server's order. */
function byName(text: string): Find {
  checkArgument('resource', text, isResourceName);
  const [name = '', ...rest] = text.toLowerCase().split('.');
  const qualifier = rest.join('.');
  const isNamed = ({ plural, singular, kind }: ServedResource): boolean =>
    [plural, singular, kind.toLowerCase()].includes(name);
  const qualifies = (apiVersion: string): boolean => {
    const { group, version } = splitApiVersion(apiVersion);
    return ['', `${version}.${group}`, version].includes(qualifier) || `${group}.`.startsWith(`${qualifier}.`);
  };

  return async (fetch) => {
    const core = qualifies('v1') ? await servedIn(fetch, 'v1') : [];
    const inCore = pick(core, isNamed);
    if (inCore) return inCore;

    const { resources, failures } = await servedInAll(fetch, apiVersionsIn(await fetch(GROUPS_PATH)).filter(qualifies));
    const match =
      pick(resources, isNamed) ?? [...core, ...resources].find(({ shortNames }) => shortNames.includes(name));
    if (match) return match;

    const failure = failures.find(isPermanent) ?? failures[0];
    const advice = failure ? `Some groups could not be asked. ${failure.message}` : 'Is its CRD installed?';
    throw new KubeError('UNKNOWN_RESOURCE', `The server has no resource called ${show(text)}. ${advice}`);
  };
}

/**
 * The match in the first version that has one. Where several resources of that version share a kind, kubectl takes the
 * last: OpenShift serves the kind Template as `processedtemplates` and then as `templates`. It does so even when it is
 * given the other's plural, which is not copied here.
 */
function pick(resources: ServedResource[], matches: (resource: ServedResource) => boolean): ServedResource | undefined {
  const found = resources.filter(matches);
  return found.findLast(({ apiVersion }) => apiVersion === found[0]?.apiVersion);
}

const objectsIn = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
const textsIn = (value: unknown): string[] => (Array.isArray(value) ? value.map(String) : []);

/** Every group's versions, the preferred one first. */
function apiVersionsIn({ groups }: JsonObject): string[] {
  // Taking anything else for an empty list would make every kind look absent.
  if (!Array.isArray(groups)) throw new KubeError('PROTOCOL', `The answer to ${GROUPS_PATH} is not a list of groups`);
  const versions = objectsIn(groups).flatMap((group) => [
    ...objectsIn([group.preferredVersion]),
    ...objectsIn(group.versions),
  ]);
  return [...new Set(versions.map(({ groupVersion }) => groupVersion))].filter(isApiVersion.test) as string[];
}

/** The resources of the versions that answer, in order, and the failures of the others. */
async function servedInAll(
  fetch: Fetch,
  apiVersions: string[],
): Promise<{ resources: ServedResource[]; failures: KubeError[] }> {
  const ask = (apiVersion: string): Promise<ServedResource[] | KubeError> =>
    servedIn(fetch, apiVersion).catch((error: unknown) =>
      error instanceof KubeError && error.code !== 'STOPPED' ? error : Promise.reject(error),
    );
  const answers = await Promise.all(apiVersions.map(ask));
  return {
    resources: answers.flatMap((answer) => (answer instanceof KubeError ? [] : answer)),
    failures: answers.filter((answer) => answer instanceof KubeError),
  };
}

async function servedIn(fetch: Fetch, apiVersion: string): Promise<ServedResource[]> {
  const { resources } = await fetch(apiPath(apiVersion));
  return objectsIn(resources)
    .filter(({ name }) => !String(name).includes('/'))
    .map(({ name, singularName, kind, namespaced, shortNames, categories, verbs }) => ({
      ...defineResource({
        ...splitApiVersion(apiVersion),
        kind: String(kind),
        plural: String(name),
        namespaced: namespaced === true,
      }),
      singular: typeof singularName === 'string' && singularName !== '' ? singularName : String(kind).toLowerCase(),
      shortNames: textsIn(shortNames),
      categories: textsIn(categories),
      verbs: textsIn(verbs),
    }));
}
