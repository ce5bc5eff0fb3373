// A real test server with what only this project's tests need: an independent client, and ways to break it.
import { copyFileSync, cpSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Cluster } from 'kube-informers';
import { startTestServer, type TestServer } from 'kube-informers/testing';
import { freePort } from '../../src/testing/real/control-plane.js';
import { Access, kubeConfigText, uniqueName } from './access.js';
import { findBinaries } from './binaries.js';
import { createClientCa } from './certificates.js';
import { startFaultProxy, type FaultProxy } from './fault-proxy.js';
import { Workspace } from './workspace.js';

/** Options of {@link startControlPlane}. */
export interface ControlPlaneOptions {
  /** More flags for kube-apiserver. */
  readonly flags?: readonly string[];
  /** Also runs kube-controller-manager. There is no kubelet: a pod becomes ready when its status is patched. */
  readonly controllers?: boolean;
  /** Makes the server serve streaming lists, or refuse them. By default that depends on its version and on etcd's. */
  readonly lists?: keyof typeof LIST_FLAGS;
  /** Makes the server accept what `clientCertificate()` signs. It needs openssl. */
  readonly clientCertificates?: boolean;
  /** The path of an etcd to run, instead of the one beside kube-apiserver. */
  readonly etcd?: string;
  /** Starts with the objects of a folder that `snapshot()` made, which stays as it is. */
  readonly snapshot?: string;
}

const LIST_FLAGS = {
  // The watch cache cannot stream a list from etcd 3.4.
  streaming: ['--feature-gates=WatchList=true', '--watch-cache=false'],
  paged: ['--feature-gates=WatchList=false'],
};
const CONTROLLERS = 'deployment replicaset statefulset daemonset job garbagecollector namespace resourcequota'.split(
  ' ',
);

/** Starts etcd and kube-apiserver on loopback. They end with `stop()`, or with this process. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { flags = [], controllers, lists, clientCertificates, etcd, snapshot } = options;
  const bin = await findBinaries();
  const workspace = new Workspace(join(tmpdir(), 'kube-informers-'));
  if (etcd) {
    symlinkSync(resolve(etcd), join(workspace.dir, 'etcd'));
    for (const name of ['kube-apiserver', 'kube-controller-manager'])
      symlinkSync(join(bin, name), join(workspace.dir, name));
  }
  const clientCa = clientCertificates ? [`--client-ca-file=${await createClientCa(workspace.dir)}`] : [];
  const server = await startTestServer({
    real: {
      assets: etcd ? workspace.dir : bin,
      flags: [...clientCa, ...(lists ? LIST_FLAGS[lists] : []), ...flags],
      controllers: controllers ? CONTROLLERS : [],
    },
  });
  const controlPlane = new ControlPlane(server, workspace, bin);
  if (snapshot) await controlPlane.restore(snapshot);
  return controlPlane;
}

/** Left to itself, a cache lists a recent server in one response, and so never asks it for a stream. */
export function preferStreamingLists(cluster: Cluster): void {
  cluster.client.negotiation.prefersWholeList = () => Promise.resolve(false);
}

/** A real control plane that this process runs, and so can break. */
export class ControlPlane extends Access implements AsyncDisposable {
  readonly #server: TestServer;
  readonly #processes: NonNullable<TestServer['controlPlane']>;
  readonly #workspace: Workspace;
  readonly #etcdProxies: FaultProxy[] = [];

  constructor(server: TestServer, workspace: Workspace, bin: string) {
    const processes = server.controlPlane!;
    const token = processes.adminToken;
    super({ url: server.url, dir: workspace.dir, bin, token });
    this.#server = server;
    this.#processes = processes;
    this.#workspace = workspace;
    copyFileSync(processes.caFile, this.caFile);
    const users = { admin: { token }, nobody: { token, as: 'nobody' } };
    writeFileSync(this.kubeConfig, kubeConfigText(this.url, this.caFile, users));
  }

  /** Sends SIGKILL to kube-apiserver. etcd keeps its data. */
  async kill(): Promise<void> {
    await this.#processes.apiServer?.kill();
  }

  /** Starts kube-apiserver again on the same port, and waits until it is ready. */
  async resume(): Promise<void> {
    this.#processes.apiServer = await this.#processes.startApiServer();
  }

  /** Starts a second kube-apiserver, which reaches the same etcd through a fault proxy. It ends with the first. */
  async startReplica(): Promise<Access & { readonly etcdProxy: FaultProxy }> {
    const etcdProxy = await startFaultProxy(this.#processes.etcdUrl);
    this.#etcdProxies.push(etcdProxy);
    const url = `https://127.0.0.1:${await freePort()}`;
    await this.#processes.startApiServer(url, etcdProxy.url);
    const replica = new Access({ url, dir: this.dir, bin: this.bin, token: this.token });
    return Object.assign(replica, { etcdProxy, kubeConfig: replica.writeKubeConfig() });
  }

  /** Discards etcd's history. The watch cache has its own, so a watch expires only without that or after a restart. */
  async compact(): Promise<void> {
    // A write of its own, as etcd refuses to compact the same revision twice.
    const { header } = await this.#callEtcd('kv/put', { key: btoa('compaction') });
    await this.#callEtcd('kv/compaction', { revision: header.revision, physical: true });
  }

  /** Writes an object straight to etcd, past validation. `key` is such as `pods/default/web`. */
  async store(key: string, json: string): Promise<void> {
    await this.#callEtcd('kv/put', { key: btoa(`/registry/${key}`), value: Buffer.from(json).toString('base64') });
  }

  /** The ids of the processes of kube-apiserver and etcd. */
  get pids(): number[] {
    return [this.#processes.apiServer, this.#processes.etcd].flatMap((program) => program?.child.pid ?? []);
  }

  /** Copies etcd's data as it is now, and returns the copy's path for `restore()`. */
  snapshot(): string {
    const { etcd, etcdData } = this.#processes;
    const copy = join(this.dir, uniqueName('snapshot'));
    etcd?.child.kill('SIGSTOP');
    try {
      cpSync(etcdData, copy, { recursive: true, filter: (path) => !path.endsWith('.tmp') });
    } finally {
      etcd?.child.kill('SIGCONT');
    }
    return copy;
  }

  /** Restarts etcd from a snapshot, and kube-apiserver on it: objects and resourceVersions go back. */
  async restore(snapshot: string): Promise<void> {
    const { etcd, etcdData } = this.#processes;
    await this.kill();
    await etcd?.kill();
    rmSync(etcdData, { recursive: true });
    cpSync(snapshot, etcdData, { recursive: true });
    await this.#processes.startEtcd();
    await this.resume();
  }

  /** etcd's version, such as `3.4.16`. */
  async etcdVersion(): Promise<string> {
    return (await this.#callEtcd('maintenance/status', {})).version;
  }

  /** Ends every process and removes the folders. */
  async stop(): Promise<void> {
    await this.#server.close();
    await Promise.all([this.#workspace, ...this.#etcdProxies].map((part) => part.close()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #callEtcd(method: string, body: object) {
    const url = `${this.#processes.etcdUrl}/v3/${method}`;
    const response = await fetch(url, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
    return (await response.json()) as { header: { revision: string }; version: string };
  }
}
