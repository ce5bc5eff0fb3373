// Works out the RBAC rules that the code under test needs. A test shows a good day, so to each request belong those
// that the library makes in its place when a watch breaks, a write conflicts or an object has gone.
import type { IncomingHttpHeaders } from 'node:http';
import { equalJson } from '../formats/index.js';
import { groupOf } from '../readiness/index.js';
import type { Registry } from './api/registry.js';
import type { TestRequest } from './api/request.js';
import { APPLY, type CompletedWrite } from './api/writes.js';

/** One of the `rules` of a Role or ClusterRole. */
export interface RbacRule {
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
  verbs: string[];
}

/** The paths that a cluster's default roles open to every user. */
const OPEN_PATH = /^\/((api|apis|openapi)(\/.*)?|healthz|livez|readyz|version)$/;
const VERB_ORDER = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection', 'impersonate'];

/** The verbs that may follow, or take the place of, `verb` on a resource. */
function verbsOnABadDay(group: string, resource: string, verb: string): string[] {
  // An informer lists where it cannot stream, and to check that the server has lost nothing.
  if (verb === 'watch') return ['list'];
  // A candidate reads the Lease, and then creates or updates it.
  if (group === 'coordination.k8s.io' && ['create', 'update'].includes(verb)) return ['get', 'create', 'update'];
  // An Event is patched when it recurs, and created again when it has expired.
  if (group === '' && resource === 'events' && ['create', 'patch'].includes(verb)) return ['create', 'patch'];
  return [];
}

/** The rights that the requests so far need. */
export class NeededRights {
  readonly #registry: Registry;
  /** The verbs, by `group resource`. */
  readonly #verbs = new Map<string, Set<string>>();
  readonly #paths = new Set<string>();

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  /** Notes what a request needs, whether or not it succeeds. */
  noteRequest({ verb, apiVersion, resource, subresource, path }: TestRequest, headers: IncomingHttpHeaders): void {
    if (headers['impersonate-user']) this.#noteImpersonation(headers);
    else if (resource) {
      const [group, name] = [groupOf({ apiVersion }), subresource ? `${resource}/${subresource}` : resource];
      this.#need(group, name, verb, ...verbsOnABadDay(group, name, verb));
      // An apply creates the object if it is missing.
      if (!subresource && headers['content-type']?.startsWith(APPLY)) this.#need(group, name, 'create');
    } else if (verb === 'get' && !OPEN_PATH.test(path)) this.#paths.add(path);
  }

  /** Notes what a write needs because of the metadata that it sets. */
  noteWrite({ kind, before, after, intent }: CompletedWrite, headers: IncomingHttpHeaders): void {
    if (headers['impersonate-user']) return;
    const changes = (field: 'finalizers' | 'ownerReferences'): boolean =>
      before !== undefined && !equalJson(before.metadata[field], after.metadata[field]);
    // After a conflict, `addFinalizer` and `removeFinalizer` read the object again.
    if (changes('finalizers') && !intent) this.#need(kind.group, kind.plural, 'get');

    // The rest is asked for by the admission plugin OwnerReferencesPermissionEnforcement, which some clusters run.
    if (changes('ownerReferences')) this.#need(kind.group, kind.plural, 'delete');
    const known = intent ? [] : (before?.metadata.ownerReferences ?? []);
    for (const owner of (intent ?? after).metadata.ownerReferences ?? []) {
      if (!owner.blockOwnerDeletion || known.some((other) => equalJson(other, owner))) continue;
      const group = groupOf(owner);
      const ownerKind = this.#registry.kinds.find((served) => served.group === group && served.kind === owner.kind);
      if (ownerKind) this.#need(group, `${ownerKind.plural}/finalizers`, 'update');
    }
  }

  /** The rules in a fixed order. The resources of a group that need the same verbs share a rule. */
  rules(): RbacRule[] {
    const rules = new Map<string, RbacRule>();
    for (const key of [...this.#verbs.keys()].sort()) {
      const [group = '', resource = ''] = key.split(' ');
      const verbs = VERB_ORDER.filter((verb) => this.#verbs.get(key)?.has(verb));
      const id = [group, ...verbs].join();
      rules.set(id, { apiGroups: [group], resources: [...(rules.get(id)?.resources ?? []), resource], verbs });
    }
    const forPaths = this.#paths.size > 0 ? [{ nonResourceURLs: [...this.#paths].sort(), verbs: ['get'] }] : [];
    return [...rules.values(), ...forPaths];
  }

  /** The request itself is judged by the other user's rights. */
  #noteImpersonation(headers: IncomingHttpHeaders): void {
    const isAccount = String(headers['impersonate-user']).startsWith('system:serviceaccount:');
    this.#need('', isAccount ? 'serviceaccounts' : 'users', 'impersonate');
    if (headers['impersonate-group']) this.#need('', 'groups', 'impersonate');
    if (headers['impersonate-uid']) this.#need('authentication.k8s.io', 'uids', 'impersonate');
    for (const name of Object.keys(headers)) {
      const key = /^impersonate-extra-(.+)/.exec(name)?.[1];
      if (key) this.#need('authentication.k8s.io', `userextras/${decodeURIComponent(key)}`, 'impersonate');
    }
  }

  #need(group: string, resource: string, ...verbs: string[]): void {
    const key = `${group} ${resource}`;
    this.#verbs.set(key, new Set([...(this.#verbs.get(key) ?? []), ...verbs]));
  }
}
