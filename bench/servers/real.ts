import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Access } from '../../test/support/access.js';
import { cachePath, findBinaries, which } from '../../test/support/binaries.js';
import { startControlPlane, type ControlPlane } from '../../test/support/control-plane.js';
import { Workspace } from '../../test/support/workspace.js';
import { replica } from '../data/pods.js';
import { fullSite, SITE_CRD, sitesPath } from '../data/sites.js';

const PARALLEL_WRITES = 8;
/** A compaction would take a core from whichever contender it met. */
export const NO_COMPACTION = '--etcd-compaction-interval=0';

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

/** Starts a control plane that holds `count` pods. */
export function startWithPods(real: RealServer, count: number): Promise<ControlPlane> {
  return startLoaded(real, `${count}-pods`, replica(count).json.toString(), (server) => loadPods(server, count));
}

/** Starts a control plane that holds `count` custom objects. */
export function startWithSites(real: RealServer, count: number): Promise<ControlPlane> {
  return startLoaded(real, `${count}-sites`, JSON.stringify(fullSite(count)), async (server) => {
    await server.installCrd(SITE_CRD);
    await inParallel(count, (index) =>
      server.request('POST', `${sitesPath('default')}?fieldManager=helm`, fullSite(index)),
    );
  });
}

/** Loading takes minutes, so etcd's data is kept in the cache, for as long as `sample` of it stays the same. */
async function startLoaded(
  { etcd, description }: RealServer,
  name: string,
  sample: string,
  load: (server: Access) => Promise<void>,
): Promise<ControlPlane> {
  const recipe = createHash('sha1').update(description).update(sample).digest('hex').slice(0, 8);
  const snapshot = cachePath(`bench-${name}-${recipe}`);
  if (!existsSync(snapshot)) {
    console.error(`Loading ${name}, to be kept in ${snapshot}`);
    await using loader = await startControlPlane({ etcd, flags: ['--watch-cache=false'] });
    await load(loader);
    await loader.compact();
    // Staged and then renamed, so that no run sees half of a copy.
    await using staging = new Workspace(`${snapshot}.partial-`);
    cpSync(loader.snapshot(), join(staging.dir, 'etcd'), { recursive: true });
    renameSync(join(staging.dir, 'etcd'), snapshot);
  }
  return startControlPlane({ etcd, snapshot, flags: [NO_COMPACTION] });
}

/** Every object of the collection at `path`. */
export async function listAll(server: Access, path: string) {
  const objects = [];
  let token = '';
  do {
    const page = await server.request('GET', `${path}?${new URLSearchParams({ limit: '5000', continue: token })}`);
    objects.push(...page.items);
    token = page.metadata.continue;
  } while (token);
  return objects;
}

/** Calls `write` for each number below `count`, a few at a time. */
export async function inParallel(count: number, write: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  async function work(): Promise<void> {
    while (next < count) await write(next++);
  }
  await Promise.all(Array.from({ length: PARALLEL_WRITES }, work));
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
  await inParallel(count, async (index) => {
    const { metadata, spec, status } = JSON.parse(replica(index).json.toString());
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
  });
}
