import { readFileSync } from 'node:fs';
import { startTestServer } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { uniqueName, type Access } from '../support/access.js';
import { startControlPlane } from '../support/control-plane.js';
import { controlPlane, userWith } from '../support/real.js';
import type { Rule } from '../support/users.js';
import { freshPaths, named } from './contract/fixtures.js';
import { describeContract } from './contract/index.js';
import { APPLY, Wire, type Json } from './wire.js';

const wireTo = ({ url, token, caFile }: Access) => new Wire({ url, token, ca: readFileSync(caFile) });
const real = wireTo(controlPlane);

await describeContract({
  api: real,
  async startOwn({ streamingLists }) {
    // The one with streaming lists has no watch cache, so that compacting etcd expires watches too.
    const own = await startControlPlane({ lists: streamingLists ? 'streaming' : 'paged' });
    return { api: wireTo(own), expireHistory: () => own.compact(), [Symbol.asyncDispose]: () => own.stop() };
  },
});

test('every built-in resource that both servers have is discovered alike', async () => {
  await using server = await startTestServer();
  const double = new Wire(server);
  const groupVersions = async (api: Wire): Promise<string[]> =>
    (await api.get('/apis')).groups.flatMap(({ versions }: Json) => versions.map((v: Json) => v.groupVersion));
  const onReal = await groupVersions(real);
  const paths = (await groupVersions(double)).filter((name) => onReal.includes(name)).map((name) => `/apis/${name}`);
  const describe = async (api: Wire): Promise<Map<string, unknown>> => {
    const lists = await Promise.all(['/api/v1', ...paths].map((path) => api.get(path)));
    return new Map(
      lists.flatMap(({ groupVersion, resources }) =>
        resources.map(({ name, kind, namespaced, shortNames, categories }: Json) => {
          const has = (subresource: string) => resources.some((other: Json) => other.name === `${name}/${subresource}`);
          return [
            `${groupVersion}/${name}`,
            { kind, namespaced, shortNames, categories, status: has('status'), scale: has('scale') },
          ];
        }),
      ),
    );
  };
  const [ours, theirs] = [await describe(double), await describe(real)];
  const common = [...ours.keys()].filter((name) => theirs.has(name));
  expect(common.length).toBeGreaterThan(50);
  const pick = (all: Map<string, unknown>) => Object.fromEntries(common.map((name) => [name, all.get(name)]));
  expect(pick(ours)).toEqual(pick(theirs));
});

test('code that grants rights passes the escalation check under its rbacRules(), and can grant no others', async () => {
  const [apiGroup, existing] = ['rbac.authorization.k8s.io', uniqueName('existing')];
  const rules = (resource: string) => [{ apiGroups: [''], resources: [resource], verbs: ['get'] }];
  const binding = (kind: string, name: string) => named(name, {}, { roleRef: { apiGroup, kind, name } });
  const grant = async (admin: Wire, api: Wire) => {
    const base = `/apis/${apiGroup}/v1/namespaces/${(await freshPaths(admin)).namespace}`;
    const role = named('reader', {}, { apiVersion: `${apiGroup}/v1`, kind: 'Role', rules: rules('pods') });
    await api.patch(`${base}/roles/reader?fieldManager=test`, role, APPLY);
    await api.post(`${base}/rolebindings`, binding('Role', 'reader'));
    await api.post(`${base}/rolebindings`, binding('ClusterRole', existing));
    return base;
  };
  await using server = await startTestServer();
  await grant(new Wire(server), new Wire(server));

  await real.post(`/apis/${apiGroup}/v1/clusterroles`, named(existing, {}, { rules: rules('secrets') }));
  const { token } = await userWith(server.rbacRules() as Rule[]);
  const user = new Wire({ url: controlPlane.url, token, ca: readFileSync(controlPlane.caFile) });
  const base = await grant(real, user);
  const refusal = { code: 403, message: expect.stringContaining('attempting to grant') };
  await expect(user.post(`${base}/rolebindings`, binding('ClusterRole', 'cluster-admin'))).rejects.toMatchObject(
    refusal,
  );
  await expect(user.post(`${base}/roles`, named('more', {}, { rules: rules('secrets') }))).rejects.toMatchObject(
    refusal,
  );
});
