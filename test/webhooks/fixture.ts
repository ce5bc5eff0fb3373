import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { request, type RequestOptions } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ManualClock } from 'kube-informers/testing';
import { serveWebhooks } from 'kube-informers/webhooks';
import { onTestFinished } from 'vitest';
import { loopbackTls } from '../support/rig.js';

export const tls = await loopbackTls();

/** A folder with `tls.crt` and `tls.key`, which goes with the test. */
export function certDirWith({ cert, key }) {
  const certDir = mkdtempSync(join(tmpdir(), 'kube-informers-'));
  onTestFinished(() => rmSync(certDir, { recursive: true }));
  writeFileSync(join(certDir, 'tls.crt'), cert);
  writeFileSync(join(certDir, 'tls.key'), key);
  return certDir;
}

/** Serves the handlers that `build` makes from their options, until the test ends. */
export async function serve(build, serverOptions = {}) {
  const clock = new ManualClock();
  const errors = [];
  const options = { clock, onError: (error) => errors.push(error) };
  const certDir = certDirWith(tls);
  const server = await serveWebhooks(build(options), {
    ...options,
    certDir,
    host: '127.0.0.1',
    port: 0,
    ...serverOptions,
  });
  onTestFinished(() => server.close());
  const url = `https://127.0.0.1:${server.port}`;

  /** Begins a request. `answer` resolves to its status code, headers and text. */
  function open(path, { headers, ...more }: RequestOptions = {}) {
    const defaults = { method: 'POST', ca: tls.cert, agent: false };
    const sent = request(url + path, {
      ...defaults,
      headers: { 'content-type': 'application/json', ...headers },
      ...more,
    });
    const answer = new Promise((resolve, reject) => sent.on('response', resolve).on('error', reject)).then(
      async (response) => ({ statusCode: response.statusCode, headers: response.headers, text: await text(response) }),
    );
    return { sent, answer };
  }
  function send(path, body, more = {}) {
    const { sent, answer } = open(path, more);
    sent.end(typeof body === 'string' ? body : JSON.stringify(body));
    return answer;
  }
  const ask = async (path, review, more = {}) => JSON.parse((await send(path, review, more)).text).response;
  const clientConfig = (path) => ({ url: url + path, caBundle: tls.cert.toString('base64') });
  return { server, clock, errors, certDir, open, send, ask, clientConfig };
}

export const configMap = (data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'a', namespace: 'default' },
  data,
});

/** The review of an object's creation, as the API server sends it. */
export const admissionReview = (object = configMap(), more = {}) => ({
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  request: {
    uid: 'the-uid',
    operation: 'CREATE',
    kind: { group: '', version: 'v1', kind: object.kind },
    ...object.metadata,
    userInfo: { username: 'someone' },
    object,
    oldObject: null,
    ...more,
  },
});

export const conversionReview = (objects) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'ConversionReview',
  request: { uid: 'the-uid', desiredAPIVersion: 'example.com/v2', objects },
});
