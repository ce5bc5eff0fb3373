import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { ConfigMaps, connect, defineResource } from 'kube-informers';
import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import { createAuthority } from './pki.js';
import { listen } from './proxies.js';

export const ca = await createAuthority('cluster');
export const serving = await ca.server();
export const base64 = (text) => Buffer.from(text).toString('base64');
export const keyPairData = ({ cert, key }) => ({
  'client-certificate-data': base64(cert),
  'client-key-data': base64(key),
});

/** The variables through which the machine's own cluster, proxy or authorities could come in. */
export const AMBIENT = [
  ...['KUBECONFIG', 'KUBERNETES_SERVICE_HOST', 'KUBERNETES_SERVICE_PORT', 'POD_NAMESPACE', 'SSL_CERT_FILE'],
  ...['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]),
];

let home;

/** Gives each test an empty home folder, and an environment that names no cluster or proxy. */
export function useEmptyHome() {
  beforeEach(() => {
    home = mkdtempSync(join(tmpdir(), 'kube-informers-'));
    for (const name of AMBIENT) vi.stubEnv(name, undefined);
    for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home);
  });
  afterEach(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
}

export const inHome = (name) => join(home, name);

/** Writes a file in the home folder, an object as JSON, and returns its path. */
export function write(name, content, mode?) {
  mkdirSync(dirname(inHome(name)), { recursive: true });
  const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
  writeFileSync(inHome(name), isRaw ? content : JSON.stringify(content), { mode });
  return inHome(name);
}

let generation = 0;

/** Replaces the files in `volume/` all at once, by turning a symbolic link, as the kubelet does. */
export function project(files) {
  const folder = `generation-${++generation}`;
  mkdirSync(inHome(folder));
  for (const [name, content] of Object.entries(files)) write(`${folder}/${name}`, content);
  symlinkSync(folder, inHome('next'));
  renameSync(inHome('next'), inHome('volume'));
}

/** A kubeconfig with one context. */
export function configOf(cluster, user = {}, context = {}) {
  return {
    'current-context': 'main',
    clusters: [{ name: 'cluster', cluster }],
    users: [{ name: 'user', user }],
    contexts: [{ name: 'main', context: { cluster: 'cluster', user: 'user', ...context } }],
  };
}

/** Connects until the end of the test. */
export async function open(options?) {
  const cluster = await connect(options);
  onTestFinished(() => cluster.close());
  return cluster;
}

/** Connects with one cluster entry and one user entry. */
export function openAs(cluster, user = {}, options = {}) {
  return open({ kubeConfig: write('kubeconfig', configOf(cluster, user)), ...options });
}

/**
 * A server that answers every request with what it saw of it, until the end of the test. Set `accepts` on the result
 * to have it answer others with 401.
 */
export async function startMirror(tls = {}, host = '127.0.0.1') {
  const answer = (request, response) => {
    const seen = {
      path: request.url,
      protocol: request.httpVersion,
      authorization: request.headers.authorization,
      headers: request.rawHeaders,
      client: request.socket.getPeerCertificate?.().subject?.CN,
      serverName: request.socket.servername || undefined,
    };
    mirror.requests.push(seen);
    response.writeHead(mirror.accepts(seen) ? 200 : 401, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'seen' }, data: seen }));
  };
  const options = { ...serving, allowHTTP1: true, requestCert: true, rejectUnauthorized: false, ...tls };
  const server = tls ? createSecureServer(options, answer) : createServer(answer);
  const listener = await listen(server, host);
  onTestFinished(() => listener[Symbol.dispose]());
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${listener.port}`;
  const mirror = {
    ...listener,
    url,
    requests: [],
    accepts: () => true,
    present: (pair) => server.setSecureContext({ ...options, ...pair }),
    entry: { server: url, 'certificate-authority-data': base64(ca.cert) },
  };
  return mirror;
}

/** What a mirror saw of one request. */
export async function seenBy(cluster, signal?) {
  return (await cluster.api(ConfigMaps).get('seen', { signal })).data;
}

/** The error that `promise` rejects with. */
export function failureOf(promise) {
  return promise.then(
    () => Promise.reject(new Error('Expected a failure')),
    (error) => error,
  );
}

/** All that can be printed of a value. */
export function printed(value) {
  return inspect(value, { depth: 20, showHidden: true }) + JSON.stringify(value);
}

export const V1 = 'client.authentication.k8s.io/v1';

/** What a plugin prints for `status`. */
export const execCredential = (status, apiVersion = V1) =>
  JSON.stringify({ apiVersion, kind: 'ExecCredential', status });

/** A plugin that runs a shell `script`, in which `$RUN` counts the runs. It notes its process id each time. */
export function createPlugin(script, entry = {}) {
  const log = write('plugin.log', '');
  const lines = ['#!/bin/sh', `echo $$ >>'${log}'`, `RUN=$(grep -c . '${log}')`, script];
  const command = write('bin/plugin', lines.join('\n'), 0o755);
  return {
    user: { exec: { apiVersion: V1, interactiveMode: 'Never', command, ...entry } },
    runs: () => readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number),
  };
}

/** The script that prints `output`, with variables filled in. */
export const print = (output) => `cat <<END\n${output}\nEND`;

const SelfSubjectReviews = defineResource({
  group: 'authentication.k8s.io',
  version: 'v1',
  kind: 'SelfSubjectReview',
  plural: 'selfsubjectreviews',
  namespaced: false,
});

/** Who a real server takes the caller for, on a connection of its own. */
export async function whoAmI(options?) {
  await using cluster = await connect(options);
  return (await cluster.api(SelfSubjectReviews).create({ metadata: {} })).status.userInfo;
}
