// Takes a set-up to a real kube-apiserver twice: by `kubectl auth whoami`, and by `connect()`.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer, request as forward } from 'node:https';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { controlPlane, userWith } from '../support/real.js';
import {
  base64,
  ca,
  configOf,
  createPlugin,
  execCredential,
  print,
  serving,
  startMirror,
  whoAmI,
  write,
} from './fixtures.js';
import { HIDDEN_HOST } from './pki.js';
import { listen, startProxy } from './proxies.js';

export const read = (file) => readFileSync(file, 'utf8');
export const { url: server, token } = controlPlane;
export const port = Number(new URL(server).port);
export const serverCa = read(controlPlane.caFile);
export const entry = { server, 'certificate-authority-data': base64(serverCa) };
export const robot = await userWith();
export const janeFiles = await controlPlane.clientCertificate('jane', ['dev', 'ops']);
export const jane = { cert: read(janeFiles.cert), key: read(janeFiles.key) };
export const stranger = await ca.client('CN=stranger');

export const admin = configOf(entry, { token });
export const yaml = stringify(admin, { lineWidth: 0 });
export const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');

export const save = (content) => void write('.kube/config', content);
export const user = (fields) => save(configOf(entry, fields));
export const cluster = (fields) => save(configOf({ ...entry, ...fields }, { token }));
export const trusting = (fields) => cluster({ 'certificate-authority-data': undefined, ...fields });
export const plugin = (status, fields = {}) =>
  createPlugin(print(execCredential(status, fields.apiVersion)), fields).user;
export const listed = (...files) => void vi.stubEnv('KUBECONFIG', files.join(delimiter));
export const oidc = (idToken) => ({
  'auth-provider': { name: 'oidc', config: { 'id-token': idToken, 'client-id': 'a', 'idp-issuer-url': server } },
});

export function untilTheEnd(listener) {
  onTestFinished(() => listener[Symbol.dispose]());
  return listener;
}
export const proxy = async (scheme, options = {}) =>
  untilTheEnd(await startProxy(scheme, port, { tls: serving, ...options }));
/** The server under a name that only a proxy knows. */
export const hidden = { server: `https://${HIDDEN_HOST}:${port}`, 'tls-server-name': 'kubernetes' };

/** A gateway such as Rancher's: it serves the cluster under `prefix`, as the administrator, to whom it `admits`. */
export async function gateway(scheme, { prefix = '', admits = () => true }) {
  const relay = (request, response) => {
    if (!request.url.startsWith(`${prefix}/api`) || !admits(request.headers.authorization)) {
      return response.writeHead(401).end();
    }
    const headers = { ...request.headers, host: 'kubernetes', authorization: `Bearer ${token}` };
    const options = { method: request.method, headers, ca: serverCa, agent: false };
    const back = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(
      forward(server + request.url.slice(prefix.length), options, back).on('error', () => response.destroy()),
    );
  };
  const listener = await listen(scheme === 'https' ? createHttpsServer(serving, relay) : createHttpServer(relay));
  return `127.0.0.1:${untilTheEnd(listener).port}`;
}
export const behind = (address, fields) =>
  save(configOf({ server: address, 'certificate-authority-data': base64(ca.cert) }, fields));
export const isMe = (authorization) => authorization === `Basic ${base64('me:p@ss')}`;

/** Both answers: the user, or `{ refusal }`. A set-up may return options for `connect()`, which become flags. */
export async function askBoth(setUp) {
  // Without this, a kubectl that finds no server would try whatever listens on localhost:8080.
  const fallback = await startMirror(false);
  fallback.accepts = () => false;
  vi.stubEnv('KUBERNETES_MASTER', fallback.url);
  const { kubeConfig, context } = (await setUp()) ?? {};
  const flags = [kubeConfig && `--kubeconfig=${kubeConfig}`, context && `--context=${context}`].filter(Boolean);
  const running = promisify(execFile)(join(controlPlane.bin, 'kubectl'), ['auth', 'whoami', '-o=json', ...flags]);
  onTestFinished(() => void running.child.kill());
  running.child.stdin.end();
  const kubectl = await running.then(
    ({ stdout }) => JSON.parse(stdout).status.userInfo,
    ({ stderr }) => ({ refusal: stderr }),
  );
  return { kubectl, library: await whoAmI({ kubeConfig, context }).catch(({ message }) => ({ refusal: message })) };
}
