// Works out the RBAC rules that the code under test needs. A test shows a good day, so to each request belong those
// that the library makes in its place when a watch breaks, a write conflicts or an object has gone.
import type { IncomingHttpHeaders } from 'node:http';
import { equalJson } from '../base/formats/index.js';
import { STAMP } from '../declared/index.js';
import { groupOf, itemsAt, keyOf, valueAt } from '../objects/resources/index.js';
import type { Kind } from './api/kinds.js';
import type { Registry } from './api/registry.js';
import type { TestRequest } from './api/request.js';
import type { Stored } from './api/storage.js';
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
const VERB_ORDER = [
  'get',
  'list',
  'watch',
  'create',
  'update',
  'patch',
  'delete',
  'deletecollection',
  'impersonate',
  'escalate',
];
const RBAC_GROUP = 'rbac.authorization.k8s.io';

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
  /** The rules that are needed to grant rights, by their JSON. */
  readonly #forGrants = new Map<string, RbacRule>();
  /** The roles that the code under test has written, by their kind and key. */
  readonly #roles = new Set<string>();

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

  /** Notes what a write needs because of what it sets. */
  noteWrite({ kind, before, after, intent }: CompletedWrite, headers: IncomingHttpHeaders): void {
    if (headers['impersonate-user']) return;
    if (kind.group === RBAC_GROUP) this.#noteGrant(kind, after);
    const changes = (field: 'finalizers' | 'ownerReferences'): boolean =>
      before !== undefined && !equalJson(before.metadata[field], after.metadata[field]);
    // After a conflict, `addFinalizer` and `removeFinalizer` read the object again.
    if (changes('finalizers') && !intent) this.#need(kind.group, kind.plural, 'get');
    // A declared object is read before it is changed, and deleted once it is no longer declared.
    if ((before ? intent : after)?.metadata.annotations?.[STAMP]) this.#need(kind.group, kind.plural, 'get', 'delete');
    // This is the work of `readyCondition`, which posts an Event when a reconcile fails.
    const isReady = (condition: unknown): boolean => valueAt(condition, 'type') === 'Ready';
    if (itemsAt(intent, 'status.conditions').some(isReady)) this.#need('', 'events', 'create', 'patch');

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
    return [...rules.values(), ...forPaths, ...[...this.#forGrants].sort().map(([, rule]) => rule)];
  }

  /** A real server lets nobody grant a right that they lack, unless they may `escalate` or `bind` that role. */
  #noteGrant({ kind, plural }: Kind, { metadata, rules, aggregationRule, roleRef }: Stored): void {
    const need = (rule: RbacRule): void => void this.#forGrants.set(JSON.stringify(rule), rule);
    if (roleRef) {
      const role = roleRef as { kind: string; name: string };
      const namespace = role.kind === 'Role' ? metadata.namespace : undefined;
      if (this.#roles.has(`${role.kind} ${keyOf({ name: role.name, namespace })}`)) return;
      // Without the name, it could bind itself to `cluster-admin`.
      const resources = [`${role.kind.toLowerCase()}s`];
      need({ apiGroups: [RBAC_GROUP], resources, resourceNames: [role.name], verbs: ['bind'] });
    } else if (aggregationRule) this.#need(RBAC_GROUP, plural, 'escalate');
    else {
      this.#roles.add(`${kind} ${keyOf(metadata)}`);
      for (const rule of (rules ?? []) as RbacRule[]) need(structuredClone(rule));
    }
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
