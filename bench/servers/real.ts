import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject } from 'kube-informers';
import type { Access } from '../../test/support/access.js';
import { cachePath, findBinaries, which } from '../../test/support/binaries.js';
import { startControlPlane, type ControlPlane } from '../../test/support/control-plane.js';
import { Workspace } from '../../test/support/workspace.js';
import { replica } from '../data/pods.js';

const PARALLEL_WRITES = 8;

/** The programs of the real server. */
export interface RealServer {
  readonly etcd: string;
  /** Their versions, and what follows from them. */
  readonly description: string;
}

const versionOf = (program: string) => /\d+\.\d+\.\d+/.exec(execFileSync(program, ['--version']).toString())?.[0] ?? '';
const canStream = (etcd: string) => versionOf(etcd).localeCompare('3.5', 'en', { numeric: true }) >= 0;

/** Takes `ETCD`, or else an etcd of 3.5 or later, from which kube-apiserver streams lists as it does in production. */
export async function findRealServer(): Promise<RealServer> {
  const bin = await findBinaries();
  const given = process.env.ETCD;
  if (given && !existsSync(given)) throw new Error(`ETCD is ${given}, which does not exist`);
  const bundled = join(bin, 'etcd');
  const etcd = given || ([bundled, which('etcd')].find((path) => path && canStream(path)) ?? bundled);
  console.error(`Using ${etcd}`);
  const caveat = canStream(etcd) ? '' : ' (too old for streaming lists: set ETCD to the path of 3.5 or later)';
  const description = `kube-apiserver ${versionOf(join(bin, 'kube-apiserver'))} on etcd ${versionOf(etcd)}${caveat}`;
  return { etcd, description };
}

/** Starts a control plane that holds `count` pods. Loading them takes minutes, so etcd's data is kept in the cache. */
export async function startWithPods({ etcd, description }: RealServer, count: number): Promise<ControlPlane> {
  const recipe = createHash('sha1').update(description).update(replica(count).json).digest('hex').slice(0, 8);
  const snapshot = cachePath(`bench-${count}-pods-${recipe}`);
  if (!existsSync(snapshot)) {
    console.error(`Loading ${count} pods, to be kept in ${snapshot}`);
    await using loader = await startControlPlane({ etcd, flags: ['--watch-cache=false'] });
    await loadPods(loader, count);
    await loader.compact();
    // Staged and then renamed, so that no run sees half of a copy.
    await using staging = new Workspace(`${snapshot}.partial-`);
    cpSync(loader.snapshot(), join(staging.dir, 'etcd'), { recursive: true });
    renameSync(join(staging.dir, 'etcd'), snapshot);
  }
  // A compaction would take a core from whichever contender it met.
  return startControlPlane({ etcd, snapshot, flags: ['--etcd-compaction-interval=0'] });
}

/** Every pod that the server holds. */
export async function listPods(server: Access): Promise<KubeObject[]> {
  const pods: KubeObject[] = [];
  let token = '';
  do {
    const page = await server.request('GET', `/api/v1/pods?${new URLSearchParams({ limit: '5000', continue: token })}`);
    pods.push(...page.items);
    token = page.metadata.continue;
  } while (token);
  return pods;
}

/** Creates the Deployment `default/web` with a finished rollout, and resolves to its uid. */
export async function createReadyDeployment(server: Access): Promise<string> {
  const deployments = '/apis/apps/v1/namespaces/default/deployments';
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web' }] } };
  const spec = { replicas: 1, selector: { matchLabels: labels }, template };
  const { metadata } = await server.request('POST', deployments, { metadata: { name: 'web' }, spec });
  const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await server.request('PATCH', `${deployments}/web/status`, { status });
  return metadata.uid;
}

/** Writes each pod as its controller and then its kubelet would, so that the server makes its managedFields. */
async function loadPods(server: Access, count: number): Promise<void> {
  const namespaces = new Map<string, Promise<unknown>>();
  let next = 0;
  async function write(): Promise<void> {
    while (next < count) {
      const { metadata, spec, status } = JSON.parse(replica(next++).json.toString());
      const { name, namespace, labels, annotations, ownerReferences } = metadata;
      const { tolerations: _tolerations, priority: _priority, preemptionPolicy: _policy, ...unadmitted } = spec;
      if (!namespaces.has(namespace)) {
        namespaces.set(namespace, server.request('POST', '/api/v1/namespaces', { metadata: { name: namespace } }));
      }
      await namespaces.get(namespace);
      const pods = `/api/v1/namespaces/${namespace}/pods`;
      const manifest = { metadata: { name, labels, annotations, ownerReferences }, spec: unadmitted };
      await server.request('POST', `${pods}?fieldManager=kube-controller-manager`, manifest);
      await server.request('PATCH', `${pods}/${name}/status?fieldManager=kubelet`, { status });
    }
  }
  await Promise.all(Array.from({ length: PARALLEL_WRITES }, write));
}
