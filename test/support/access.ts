import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent, request, type RequestOptions } from 'node:https';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { signClientCertificate, type CertificateFiles } from './certificates.js';
import { startFaultProxy, type FaultProxy } from './fault-proxy.js';
import { until } from './until.js';

/** Where a control plane is. It is plain data, so that it can be handed to another process. */
export interface Address {
  readonly url: string;
  /** A temporary folder that ends with it. */
  readonly dir: string;
  /** The folder of its binaries. */
  readonly bin: string;
  /** The administrator's token. */
  readonly token: string;
}

/** What a kubeconfig says, where it differs from the administrator's. */
export interface KubeConfigParts {
  /** The kubeconfig's `user`, such as `{ token }` or `{ exec }`. */
  readonly user?: object;
  readonly server?: string;
  readonly namespace?: string;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever the server answers
type Json = any;

/** A name that no other test has. */
export const uniqueName = (prefix: string): string => `${prefix}-${randomBytes(5).toString('hex')}`;

/** A patch of a CRD's status. For 5 s after it is established, the server delays each creation by 2 s. */
export const LONG_ESTABLISHED = {
  status: {
    conditions: Object.entries({ NamesAccepted: 'NoConflicts', Established: 'InitialNamesAccepted' }).map(
      ([type, reason]) => ({ type, status: 'True', reason, lastTransitionTime: '2000-01-01T00:00:00Z' }),
    ),
  },
};

/** An administrator's access to a control plane. It does not use the library, so it can judge it. */
export class Access implements Address {
  readonly url: string;
  readonly dir: string;
  readonly bin: string;
  readonly token: string;
  /** The path of a kubeconfig with the contexts `admin` (the current one) and `nobody`, who has no rights. */
  readonly kubeConfig: string;
  /** The path of the certificate to trust. */
  readonly caFile: string;
  readonly #agent = new Agent({ keepAlive: true });

  constructor({ url, dir, bin, token }: Address) {
    this.url = url;
    this.dir = dir;
    this.bin = bin;
    this.token = token;
    this.kubeConfig = join(dir, 'kubeconfig');
    this.caFile = join(dir, 'apiserver.crt');
  }

  /** Sends one request; a PATCH is a merge patch. Resolves to the answer's JSON, or rejects with its `statusCode`. */
  async request(method: string, path: string, body?: unknown): Promise<Json> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const payload = Buffer.from(JSON.stringify(body) ?? '');
    const options: RequestOptions = {
      method,
      agent: this.#agent,
      ca: readFileSync(this.caFile),
      headers: { authorization: `Bearer ${this.token}`, 'content-type': type, 'content-length': payload.length },
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.url + path, options, resolve)
        .on('error', reject)
        .end(payload);
    });
    const { statusCode = 0, headers } = response;
    const answer = await text(response);
    if (statusCode >= 300) throw Object.assign(new Error(`${method} ${path}: ${answer}`), { statusCode });
    return headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
  }

  /** Runs kubectl as the administrator, and resolves to what it prints. */
  async kubectl(args: readonly string[], { input = '' } = {}): Promise<string> {
    const flags = ['--kubeconfig', this.kubeConfig, '--cache-dir', join(this.dir, 'kubectl')];
    const running = promisify(execFile)(join(this.bin, 'kubectl'), [...flags, ...args], { maxBuffer: Infinity });
    running.child.stdin?.on('error', () => {}).end(input);
    return (await running).stdout;
  }

  /** The server's minor version: 34 for 1.34.3. */
  async minorVersion(): Promise<number> {
    return parseInt((await this.request('GET', '/version')).gitVersion.split('.')[1]);
  }

  /** Creates a namespace, and resolves to its name. */
  async createNamespace(): Promise<string> {
    const name = uniqueName('test');
    await this.request('POST', '/api/v1/namespaces', { metadata: { name } });
    return name;
  }

  /** Creates a CustomResourceDefinition, and waits until it is served and discovery lists it. */
  async installCrd(crd: object): Promise<void> {
    const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
    const { metadata, spec } = await this.request('POST', crds, crd);
    const get = (path: string) => this.request('GET', path).catch(() => undefined);
    for (const { name } of spec.versions.filter((version: Json) => version.served)) {
      const base = `/apis/${spec.group}/${name}`;
      await until(`${spec.names.plural} to be served`, async () => {
        const listed = (await get(base))?.resources.some((resource: Json) => resource.name === spec.names.plural);
        const grouped = (await get('/apis'))?.groups.some((group: Json) => group.name === spec.group);
        return listed && grouped && get(`${base}/${spec.names.plural}?limit=1`);
      });
    }
    await this.request('PATCH', `${crds}/${metadata.name}/status`, LONG_ESTABLISHED);
  }

  /** Signs a client certificate. The control plane must have been started with `clientCertificates`. */
  clientCertificate(user: string, groups: string[] = []): Promise<CertificateFiles> {
    return signClientCertificate(this.dir, user, groups);
  }

  /** Writes a kubeconfig, and returns its path. */
  writeKubeConfig({ user = { token: this.token }, server = this.url, namespace }: KubeConfigParts = {}): string {
    const path = join(this.dir, uniqueName('kubeconfig'));
    writeFileSync(path, kubeConfigText(server, this.caFile, { test: user }, namespace));
    return path;
  }

  /** Starts a fault proxy to the server, with a kubeconfig that goes through it. */
  async startProxy(parts: KubeConfigParts = {}): Promise<FaultProxy & { readonly kubeConfig: string }> {
    const proxy = await startFaultProxy(this.url);
    return Object.assign(proxy, { kubeConfig: this.writeKubeConfig({ ...parts, server: proxy.url }) });
  }
}

/** A kubeconfig with a context for each user. The first is the current one. */
export function kubeConfigText(server: string, ca: string, users: Record<string, object>, namespace?: string): string {
  const names = Object.keys(users);
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': names[0],
    clusters: [{ name: 'local', cluster: { server, 'certificate-authority': ca } }],
    users: names.map((name) => ({ name, user: users[name] })),
    contexts: names.map((name) => ({ name, context: { cluster: 'local', user: name, namespace } })),
  });
}
