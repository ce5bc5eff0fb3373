// What a `*.real.test.ts` file needs. All files share one control plane, so each works in namespaces of its own.
// A test that must kill or reconfigure the server starts its own with `startControlPlane`.
import { connect, defineResource, type AnyObject, type Cluster, type ConnectOptions } from 'kube-informers';
import { afterAll, inject } from 'vitest';
import { Access, uniqueName } from './access.js';
import { createUser, type Rule, type Scope } from './users.js';

/** The shared control plane, with kube-controller-manager. */
export const controlPlane = new Access(inject('controlPlane'));

const clusters: Cluster[] = [];
afterAll(() => Promise.all(clusters.map((cluster) => cluster.close())));

/** Connects as the shared control plane's administrator, or as `kubeConfig` says. The cluster closes with the file. */
export async function connectReal(options: ConnectOptions = {}): Promise<Cluster> {
  const cluster = await connect({
    fieldManager: 'test',
    ...options,
    kubeConfig: options.kubeConfig ?? controlPlane.kubeConfig,
  });
  clusters.push(cluster);
  return cluster;
}

/** Creates a namespace, and resolves to its name. */
export const freshNamespace = () => controlPlane.createNamespace();

/** Creates a user with the given rights, in one namespace or in all. */
export const userWith = (rules?: Rule[], scope?: Scope) => createUser(controlPlane, rules, scope);

/** Installs a kind that stores any content and has a status subresource, in a group of its own. */
export async function freshResource<T extends object = AnyObject>({ kind = 'Widget', namespaced = true } = {}) {
  const group = `${uniqueName('test')}.example.com`;
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await controlPlane.installCrd({
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: { kind, plural },
      scope: namespaced ? 'Namespaced' : 'Cluster',
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }],
    },
  });
  return defineResource<T>({ group, version: 'v1', kind, plural, namespaced });
}
