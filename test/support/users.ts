import { uniqueName, type Access } from './access.js';
import { until } from './until.js';

/** An RBAC rule. `apiGroups` defaults to the core group. */
export interface Rule {
  readonly apiGroups?: string[];
  readonly resources: string[];
  readonly verbs: string[];
  readonly resourceNames?: string[];
}

/** Where rules apply: in one namespace, or without it in the whole cluster. */
export interface Scope {
  readonly namespace?: string;
}

/** A user with only the rights that it is granted. */
export interface User {
  /** Its name, as the server's messages give it. */
  readonly name: string;
  readonly token: string;
  readonly kubeConfig: string;
  /** Grants more rights, by default in the user's first scope. Resolves once they are in force, to a way to revoke them. */
  grant(rules: Rule[], scope?: Scope): Promise<() => Promise<void>>;
}

const RBAC = 'rbac.authorization.k8s.io';

/** Creates a user with the given rights. The scope's namespace is also that of its context. */
export async function createUser(access: Access, rules: Rule[] = [], scope: Scope = {}): Promise<User> {
  const account = uniqueName('user');
  const accounts = '/api/v1/namespaces/kube-system/serviceaccounts';
  await access.request('POST', accounts, { metadata: { name: account } });
  const { token } = (await access.request('POST', `${accounts}/${account}/token`, { spec: {} })).status;
  const name = `system:serviceaccount:kube-system:${account}`;
  await grant(access, name, rules, scope);
  return {
    name,
    token,
    kubeConfig: access.writeKubeConfig({ user: { token }, ...scope }),
    grant: (more, where = scope) => grant(access, name, more, where),
  };
}

async function grant(access: Access, user: string, rules: Rule[], { namespace }: Scope) {
  const name = uniqueName('grant');
  const kind = namespace ? 'Role' : 'ClusterRole';
  const base = `/apis/${RBAC}/v1/${namespace ? `namespaces/${namespace}/role` : 'clusterrole'}`;
  // The authorizer sees a role and its binding a moment later. A right that nothing else gives shows when it has.
  const marker = { apiGroups: [''], resources: [name], verbs: ['get'] };
  const isInForce = async () => {
    const spec = { user, resourceAttributes: { namespace, resource: name, verb: 'get' } };
    const review = await access.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
    return review.status.allowed;
  };

  await access.request('POST', `${base}s`, {
    metadata: { name },
    rules: [...rules.map((rule) => ({ apiGroups: [''], ...rule })), marker],
  });
  await access.request('POST', `${base}bindings`, {
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind, name },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
  });
  await until('a grant to be in force', isInForce);
  return async () => {
    await access.request('DELETE', `${base}bindings/${name}`);
    await until('a grant to be revoked', async () => !(await isInForce()));
  };
}
