// What a real server is given before a test sees it. It takes up each of these a moment after it has accepted it.
import type { Cluster } from '../../client/cluster/index.js';
import { hasCode } from '../../base/errors/index.js';
import { CustomResourceDefinitions, Namespaces } from '../../objects/resources/index.js';
import { kindsOf } from '../api/crds.js';
import type { Stored } from '../api/storage.js';
import type { RbacRule } from '../rbac.js';
import type { Seed } from '../setup.js';
import { TEST_USER } from './control-plane.js';
import { poll } from './poll.js';

const RBAC = 'rbac.authorization.k8s.io';

/** Creates the namespaces and CRDs, and waits until discovery lists each custom resource and it is served. */
export async function seedReal(admin: Cluster, { namespaces, crds }: Seed): Promise<void> {
  for (const name of namespaces) {
    try {
      await admin.api(Namespaces).create({ metadata: { name } });
    } catch (error) {
      if (!hasCode(error, 'ALREADY_EXISTS')) throw error;
    }
  }
  const { apiVersion, plural } = CustomResourceDefinitions;
  const created = await Promise.all(
    crds.map((body) => admin.request<Stored>(`/apis/${apiVersion}/${plural}`, { method: 'POST', body })),
  );
  for (const kind of created.flatMap(kindsOf)) {
    await poll(`${kind.plural} to be served`, async () => {
      await admin.api(kind).list();
      await admin.resolve(`${kind.plural}.${kind.version}.${kind.group}`);
    });
  }
  for (const { metadata } of created) await poll('a CRD to be backdated', () => backdate(admin, metadata.name));
}

/** For 5 s after a CRD is established, kube-apiserver delays each creation by 2 s, for replicas that it does not have. */
async function backdate(admin: Cluster, name: string): Promise<void> {
  const crds = admin.api(CustomResourceDefinitions);
  const { metadata, status } = await crds.get(name);
  const conditions = status?.conditions?.map((one) => ({ ...one, lastTransitionTime: '2000-01-01T00:00:00Z' }));
  const patch = { metadata: { resourceVersion: metadata.resourceVersion }, status: { conditions } };
  await crds.patch(name, patch, { subresource: 'status' });
}

/** Gives the test's user these rights in all namespaces, and waits until they are in force. */
export async function grant(admin: Cluster, rules: readonly RbacRule[]): Promise<void> {
  const post = <T>(path: string, body: object): Promise<T> => admin.request(`/apis/${path}`, { method: 'POST', body });
  const metadata = { name: 'kube-informers-test' };
  // The rules may be none, so a right to a path that does not exist shows when the authorizer has seen them.
  const marker = `/${metadata.name}`;
  await post(`${RBAC}/v1/clusterroles`, { metadata, rules: [...rules, { nonResourceURLs: [marker], verbs: ['get'] }] });
  await post(`${RBAC}/v1/clusterrolebindings`, {
    metadata,
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', ...metadata },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: TEST_USER }],
  });
  await poll('the rules to be in force', async () => {
    const spec = { user: TEST_USER, nonResourceAttributes: { path: marker, verb: 'get' } };
    const review = await post<{ status: { allowed: boolean } }>('authorization.k8s.io/v1/subjectaccessreviews', {
      spec,
    });
    if (!review.status.allowed) throw new Error('they are not yet');
  });
}
