// etcd and kube-apiserver on loopback, in a temporary folder: what controller-runtime calls envtest.
import { generateKeyPairSync, randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from '../../client/cluster/index.js';
import { hasCode, KubeError, messageOf } from '../../base/errors/index.js';
import { kubeConfigText } from '../kubeconfig.js';
import { findAssets } from './assets.js';
import type { RealServerOptions } from './options.js';
import { poll } from './poll.js';
import { Workspace, type Program } from './workspace.js';

/** The user that the code under test acts as. */
export const TEST_USER = 'test';

/** The processes of a real test server. They end with `close()`, or with this process. */
export class ControlPlane {
  readonly #options: RealServerOptions;
  readonly #assets: string;
  readonly #workspace: Workspace;
  /** The token of `direct`, who may do anything. */
  readonly adminToken = randomUUID();
  readonly url: string;
  readonly etcdUrl: string;
  etcd: Program | undefined;
  apiServer: Program | undefined;

  private constructor(options: RealServerOptions, port: number, etcdPort: number) {
    this.#options = options;
    this.#assets = findAssets(options);
    this.#workspace = new Workspace(join(tmpdir(), 'kube-informers-'));
    this.url = `https://127.0.0.1:${port}`;
    this.etcdUrl = `http://127.0.0.1:${etcdPort}`;
  }

  /** Finds the binaries and two free ports. Nothing runs yet. */
  static async prepare(options: RealServerOptions): Promise<ControlPlane> {
    return new ControlPlane(options, await freePort(), await freePort());
  }

  get kubeConfig(): string {
    return this.#path('kubeconfig');
  }

  /** The certificate that kube-apiserver makes for itself. */
  get caFile(): string {
    return this.#path('apiserver.crt');
  }

  get etcdData(): string {
    return this.#path('etcd');
  }

  /** Writes the credentials, starts both programs, and waits until they are ready. */
  async start(): Promise<void> {
    const testToken = randomUUID();
    const testGroups = this.#options.rules ? '' : ',system:masters';
    const tokens = `${this.adminToken},admin,1,system:masters\n${testToken},${TEST_USER},2${testGroups}\n`;
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const cluster = this.#clusterAt(this.url);
    const test = { cluster, token: testToken };
    const direct = { cluster, token: this.adminToken };
    writeFileSync(this.#path('tokens.csv'), tokens);
    writeFileSync(this.#path('service-accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(this.kubeConfig, kubeConfigText({ test, direct }));
    await this.startEtcd();
    this.apiServer = await this.startApiServer();
  }

  async startEtcd(): Promise<void> {
    this.etcd = this.#run('etcd', [
      `--data-dir=${this.etcdData}`,
      `--listen-client-urls=${this.etcdUrl}`,
      `--advertise-client-urls=${this.etcdUrl}`,
      '--listen-peer-urls=http://127.0.0.1:0',
      '--quota-backend-bytes=8000000000',
      '--unsafe-no-fsync',
      // The only member has nobody to wait for before it elects itself.
      '--heartbeat-interval=20',
      '--election-timeout=200',
    ]);
    await untilReady(this.etcd, async () => {
      const answer = await (await fetch(`${this.etcdUrl}/health`)).text();
      if (!answer.includes('"true"')) throw new Error(answer);
    });
  }

  /** Starts kube-apiserver, or with other addresses a replica of it. */
  async startApiServer(url = this.url, etcdUrl = this.etcdUrl): Promise<Program> {
    const apiServer = this.#run('kube-apiserver', [
      `--etcd-servers=${etcdUrl}`,
      `--secure-port=${new URL(url).port}`,
      `--cert-dir=${this.#workspace.dir}`,
      `--token-auth-file=${this.#path('tokens.csv')}`,
      `--service-account-key-file=${this.#path('service-accounts.key')}`,
      `--service-account-signing-key-file=${this.#path('service-accounts.key')}`,
      '--service-account-issuer=https://kubernetes.default.svc',
      '--service-cluster-ip-range=10.96.0.0/16',
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--authorization-mode=RBAC',
      // A pod would otherwise need a service account, which only a controller creates.
      '--disable-admission-plugins=ServiceAccount',
      ...(this.#options.flags ?? []),
    ]);
    await untilReady(apiServer, () => this.#get(url, '/readyz', '/api/v1/namespaces/default'));
    return apiServer;
  }

  /** Starts kube-controller-manager, if the options name any controllers. */
  async startControllers(): Promise<void> {
    const { controllers = [] } = this.#options;
    if (controllers.length === 0) return;
    const manager = this.#run('kube-controller-manager', [
      `--kubeconfig=${this.#writeAdminConfig(this.url)}`,
      // It serves no port here, so the first service account is the sign that it is at work.
      `--controllers=${[...controllers, 'serviceaccount'].join()}`,
      '--leader-elect=false',
      '--secure-port=0',
      // At the default of 20 requests a second, one test's pods would hold up every other test.
      '--kube-api-qps=1000',
      '--kube-api-burst=2000',
    ]);
    await untilReady(manager, () => this.#get(this.url, '/api/v1/namespaces/default/serviceaccounts/default'));
  }

  /** Ends every process and removes the folder. */
  close(): Promise<void> {
    return this.#workspace.close();
  }

  #run(program: string, flags: readonly string[]): Program {
    return this.#workspace.start(join(this.#assets, program), flags);
  }

  async #get(url: string, ...paths: string[]): Promise<void> {
    await using admin = await connect({ kubeConfig: this.#writeAdminConfig(url) });
    for (const path of paths) await admin.request(path, { responseType: 'text' });
  }

  /** Returns the path of a kubeconfig in which the administrator is the current user. */
  #writeAdminConfig(url: string): string {
    const path = this.#path(`admin-${new URL(url).port}.kubeconfig`);
    const text = kubeConfigText({ admin: { cluster: this.#clusterAt(url), token: this.adminToken } });
    if (!existsSync(path)) writeFileSync(path, text);
    return path;
  }

  #clusterAt(server: string): object {
    return { server, 'certificate-authority': this.caFile };
  }

  #path(name: string): string {
    return join(this.#workspace.dir, name);
  }
}

/** Waits until `probe` succeeds. Rejects with the end of the program's log if it ends first, or never gets there. */
async function untilReady(program: Program, probe: () => Promise<void>): Promise<void> {
  try {
    await poll('it to be ready', async () => {
      if (program.isRunning()) await probe();
    });
    if (!program.isRunning()) throw new Error('it exited');
  } catch (error) {
    const code = hasCode(error, 'TIMEOUT') ? 'TIMEOUT' : 'INVALID_CONFIG';
    throw new KubeError(code, `${program.name} did not start: ${messageOf(error)}\n${program.tail()}`);
  }
}

/** A port below those that the system hands out, so that no other socket takes it before its server does. */
export async function freePort(): Promise<number> {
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
