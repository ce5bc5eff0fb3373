import { generateKeyPairSync, randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Access, kubeConfigText, uniqueName } from './access.js';
import { findBinaries } from './binaries.js';
import { createClientCa } from './certificates.js';
import { startFaultProxy, type FaultProxy } from './fault-proxy.js';
import { until } from './until.js';
import { Workspace, type Program } from './workspace.js';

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
const CONTROLLERS =
  'deployment,replicaset,statefulset,daemonset,job,garbagecollector,namespace,resourcequota,serviceaccount';

/** Starts etcd and kube-apiserver on loopback, in a temporary folder. They end with `stop()`, or with this process. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const bin = await findBinaries();
  const [port, etcdPort] = [await freePort(), await freePort()];
  const controlPlane = new ControlPlane(new Workspace(join(tmpdir(), 'kube-informers-')), bin, port, etcdPort);
  try {
    await controlPlane.start(options);
    return controlPlane;
  } catch (error) {
    await controlPlane.stop();
    throw error;
  }
}

/** A real control plane that this process runs, and so can break. */
export class ControlPlane extends Access implements AsyncDisposable {
  readonly #workspace: Workspace;
  readonly #etcdUrl: string;
  readonly #etcdData: string;
  readonly #etcdProxies: FaultProxy[] = [];
  #flags: string[] = [];
  #etcdProgram = 'etcd';
  #etcd?: Program;
  #apiServer?: Program;

  constructor(workspace: Workspace, bin: string, port: number, etcdPort: number) {
    super({ url: `https://127.0.0.1:${port}`, dir: workspace.dir, bin, token: randomUUID() });
    this.#workspace = workspace;
    this.#etcdUrl = `http://127.0.0.1:${etcdPort}`;
    this.#etcdData = join(this.dir, 'etcd');
  }

  /** The first start, which {@link startControlPlane} makes. */
  async start({
    flags = [],
    controllers,
    lists,
    clientCertificates,
    etcd,
    snapshot,
  }: ControlPlaneOptions): Promise<void> {
    const nobody = randomUUID();
    const users = { admin: { token: this.token }, nobody: { token: nobody } };
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const signingKey = this.#write('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }));
    const tokens = this.#write('tokens.csv', `${this.token},admin,1,system:masters\n${nobody},nobody,2\n`);
    writeFileSync(this.kubeConfig, kubeConfigText(this.url, this.caFile, users));
    this.#flags = [
      `--etcd-servers=${this.#etcdUrl}`,
      `--secure-port=${new URL(this.url).port}`,
      `--cert-dir=${this.dir}`,
      `--token-auth-file=${tokens}`,
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      '--service-cluster-ip-range=10.96.0.0/16',
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--authorization-mode=RBAC',
      '--disable-admission-plugins=ServiceAccount',
      ...(clientCertificates ? [`--client-ca-file=${await createClientCa(this.dir)}`] : []),
      ...(lists ? LIST_FLAGS[lists] : []),
      ...flags,
    ];
    if (etcd) this.#etcdProgram = resolve(etcd);
    if (snapshot) cpSync(snapshot, this.#etcdData, { recursive: true });
    await this.#startEtcd();
    await this.resume();
    if (controllers) await this.#startControllers();
  }

  /** Sends SIGKILL to kube-apiserver. etcd keeps its data. */
  async kill(): Promise<void> {
    await this.#apiServer?.kill();
  }

  /** Starts kube-apiserver again on the same port, and waits until it is ready. */
  async resume(): Promise<void> {
    this.#apiServer = await this.#run('kube-apiserver', this.#flags, async () => {
      await this.request('GET', '/readyz');
      await this.request('GET', '/api/v1/namespaces/default');
    });
  }

  /** Starts a second kube-apiserver, which reaches the same etcd through a fault proxy. It ends with the first. */
  async startReplica(): Promise<Access & { readonly etcdProxy: FaultProxy }> {
    const etcdProxy = await startFaultProxy(this.#etcdUrl);
    this.#etcdProxies.push(etcdProxy);
    const port = await freePort();
    const replica = new Access({ url: `https://127.0.0.1:${port}`, dir: this.dir, bin: this.bin, token: this.token });
    const flags = [`--etcd-servers=${etcdProxy.url}`, `--secure-port=${port}`, ...this.#flags.slice(2)];
    await this.#run('kube-apiserver', flags, () => replica.request('GET', '/readyz'));
    return Object.assign(replica, { etcdProxy, kubeConfig: replica.writeKubeConfig() });
  }

  /** Discards etcd's history. The watch cache has its own, so a watch expires only without that or after a restart. */
  async compact(): Promise<void> {
    // A write of its own, as etcd refuses to compact the same revision twice.
    const { header } = await this.#callEtcd('kv/put', { key: btoa('compaction') });
    await this.#callEtcd('kv/compaction', { revision: header.revision, physical: true });
  }

  /** Copies etcd's data as it is now, and returns the copy's path for `restore()`. */
  snapshot(): string {
    const copy = join(this.dir, uniqueName('snapshot'));
    this.#etcd?.child.kill('SIGSTOP');
    try {
      cpSync(this.#etcdData, copy, { recursive: true, filter: (path) => !path.endsWith('.tmp') });
    } finally {
      this.#etcd?.child.kill('SIGCONT');
    }
    return copy;
  }

  /** Restarts etcd from a snapshot, and kube-apiserver on it: objects and resourceVersions go back. */
  async restore(snapshot: string): Promise<void> {
    await this.kill();
    await this.#etcd?.kill();
    rmSync(this.#etcdData, { recursive: true });
    cpSync(snapshot, this.#etcdData, { recursive: true });
    await this.#startEtcd();
    await this.resume();
  }

  /** etcd's version, such as `3.4.16`. */
  async etcdVersion(): Promise<string> {
    return (await this.#callEtcd('maintenance/status', {})).version;
  }

  /** Ends every process and removes the folder. */
  async stop(): Promise<void> {
    await this.#workspace.close();
    await Promise.all(this.#etcdProxies.map((proxy) => proxy.close()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #startEtcd(): Promise<void> {
    const flags = [
      `--data-dir=${this.#etcdData}`,
      `--listen-client-urls=${this.#etcdUrl}`,
      `--advertise-client-urls=${this.#etcdUrl}`,
      '--listen-peer-urls=http://127.0.0.1:0',
      '--quota-backend-bytes=8000000000',
      '--unsafe-no-fsync',
      // The only member has nobody to wait for before it elects itself.
      '--heartbeat-interval=20',
      '--election-timeout=200',
    ];
    this.#etcd = await this.#run(this.#etcdProgram, flags, () => this.#callEtcd('kv/range', { key: btoa('ready') }));
  }

  async #startControllers(): Promise<void> {
    const flags = [
      `--kubeconfig=${this.kubeConfig}`,
      `--controllers=${CONTROLLERS}`,
      '--leader-elect=false',
      '--secure-port=0',
      // At the default of 20 requests a second, one test's pods would hold up every other test.
      '--kube-api-qps=1000',
      '--kube-api-burst=2000',
    ];
    await this.#run('kube-controller-manager', flags, () =>
      this.request('GET', '/api/v1/namespaces/default/serviceaccounts/default'),
    );
  }

  /** Starts a program, and waits until `probe` succeeds. */
  async #run(name: string, flags: string[], probe: () => Promise<unknown>): Promise<Program> {
    const program = this.#workspace.start(resolve(this.bin, name), flags);
    const { child } = program;
    await until('it to be ready', () => {
      if (child.pid === undefined) throw new Error(`there is no program at ${child.spawnfile}`);
      if ((child.exitCode ?? child.signalCode) !== null) throw new Error('it exited');
      return probe().then(
        () => true,
        () => false,
      );
    }).catch((error: Error) => {
      throw new Error(`${name} did not start: ${error.message}\n${program.tail()}`);
    });
    return program;
  }

  async #callEtcd(method: string, body: object) {
    const response = await fetch(`${this.#etcdUrl}/v3/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
    return (await response.json()) as { header: { revision: string }; version: string };
  }

  #write(name: string, content: string | Buffer): string {
    const path = join(this.dir, name);
    writeFileSync(path, content);
    return path;
  }
}

/** A port below those that the system hands out, so that no other socket takes it while its server is down. */
async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 32_000);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
      await once(server.close(), 'close');
      return port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}
