import { createSecureServer } from 'node:http2';
import { KubeConfig } from '@kubernetes/client-node';
import { ConfigMaps, SharedInformerFactory, watch } from 'kube-informers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  base64,
  ca,
  configOf,
  createPlugin,
  execCredential,
  failureOf,
  keyPairData,
  open,
  print,
  printed,
  serving,
  useEmptyHome,
  write,
} from './fixtures.js';
import { listen, startProxy } from './proxies.js';

useEmptyHome();

const SECRET = 'hunter2-s3cret';
const alice = await ca.client('CN=alice');
const jwt = [{}, { exp: 2 ** 32, sub: SECRET }, {}]
  .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
  .join('.');

/** The secrets, in each form that they take in a kubeconfig, in memory or on the wire. */
const FORMS = [SECRET, base64(`me:${SECRET}`), jwt, 'PRIVATE KEY', base64(alice.key)];

const USERS = {
  'a token': () => ({ token: SECRET }),
  'a token file': () => ({ tokenFile: write('token', SECRET) }),
  'a password': () => ({ username: 'me', password: SECRET }),
  'a certificate': () => keyPairData(alice),
  'a plugin': () =>
    createPlugin(print(execCredential({ token: '$1', clientCertificateData: alice.cert, clientKeyData: alice.key })), {
      args: [SECRET],
      env: [{ name: 'KEY', value: SECRET }],
    }).user,
  'an auth-provider': () => ({
    'auth-provider': { name: 'oidc', config: { 'id-token': jwt, 'client-secret': SECRET } },
  }),
};

/** Refuses as some gateways do, by quoting what it was sent. */
function quote(request, response) {
  const message = `${request.headers.authorization} is not welcome`;
  response.writeHead(401).end(JSON.stringify({ kind: 'Status', message }));
}

function load(file) {
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromFile(file);
  return kubeConfig;
}

describe.each([
  ['a kubeconfig', (file) => file],
  ["client-node's KubeConfig", load],
])('from %s', (_, toOption) => {
  test.each(Object.keys(USERS))('%s shows in no error, log, warning or object', async (kind) => {
    using server = await listen(createSecureServer(serving, quote));
    using proxy = await startProxy('http', server.port, { login: `me:${SECRET}` });
    const entry = {
      server: `https://127.0.0.1:${server.port}`,
      'certificate-authority-data': base64(ca.cert),
      'proxy-url': proxy.url(`me:${SECRET}`),
    };
    const lines = [];
    const log = (...line) => lines.push(line);
    const cluster = await open({
      kubeConfig: toOption(write('config', configOf(entry, USERS[kind]()))),
      logger: { debug: log, info: log, warn: log, error: log },
    });
    const warn = vi.spyOn(process, 'emitWarning').mockReturnValue();
    onTestFinished(() => warn.mockRestore());
    const informers = new SharedInformerFactory(cluster);
    const informer = informers.informer(ConfigMaps);
    const events = watch(cluster, ConfigMaps);
    const api = cluster.api(ConfigMaps);
    const errors = await Promise.all(
      [informer.synced(), events.next(), api.list(), cluster.resolve('cm')].map(failureOf),
    );

    expect(errors.map(({ code }) => code)).toEqual(Array(4).fill('UNAUTHORIZED'));
    expect(lines).not.toEqual([]);
    expect(warn).toHaveBeenCalled();
    const objects = [cluster, api, informers, informer, informer.status, events, await cluster.toKubeConfig()];
    const text = printed([errors, lines, warn.mock.calls, objects]);
    expect(FORMS.filter((form) => text.includes(form))).toEqual([]);
  });
});
