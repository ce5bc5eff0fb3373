import { isatty } from 'node:tty';
import { isObject, type JsonObject } from '../../../base/formats/index.js';
import { bearerAuthorization } from '../config/headers.js';
import { parseYaml } from '../config/yaml.js';
import type { PemSource } from '../config/pem-source.js';
import type { Plugin } from '../config/login.js';
import type { RestConfig } from '../config/rest-config.js';
import type { Credential, CredentialSource } from './credential.js';
import { readKeyPair } from './pem.js';
import { pluginError, runPlugin } from './run-plugin.js';

/** What an exec plugin prints, by the `client.authentication.k8s.io` contract. */
export function execSource(plugin: Plugin, config: RestConfig): CredentialSource {
  return async (signal) => {
    const interactive = plugin.interactiveMode !== 'Never' && isatty(0);
    if (plugin.interactiveMode === 'Always' && !interactive) {
      throw pluginError(plugin, 'has interactiveMode Always, but standard input is not a terminal. Run this in one');
    }
    const spec = { interactive, cluster: await describeCluster(plugin, config) };
    const info = JSON.stringify({ kind: 'ExecCredential', apiVersion: plugin.apiVersion, spec });
    const output = await runPlugin(plugin, { info, interactive, signal });
    return toCredential(plugin, await parseStatus(plugin, output));
  };
}

async function describeCluster({ clusterInfo }: Plugin, config: RestConfig): Promise<JsonObject | undefined> {
  if (!clusterInfo) return undefined;
  const ca = await config.ca?.read();
  return {
    server: config.server.href.replace(/\/$/, ''),
    'tls-server-name': config.serverName,
    'insecure-skip-tls-verify': config.insecure || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': clusterInfo.proxyUrl,
    'disable-compression': !config.compression || undefined,
    config: clusterInfo.config ?? null,
  };
}

/** No error quotes the output, which holds the credential. */
async function parseStatus(plugin: Plugin, output: string): Promise<JsonObject> {
  const invalid = (): Error =>
    pluginError(plugin, 'did not print an ExecCredential with a status. All else must go to standard error');
  const answer = await parseYaml(output, invalid);
  if (!isObject(answer) || (answer.kind ?? 'ExecCredential') !== 'ExecCredential' || !isObject(answer.status)) {
    throw invalid();
  }
  if (answer.apiVersion !== plugin.apiVersion) {
    throw pluginError(plugin, `did not answer in ${plugin.apiVersion}. Update it, or the user's exec.apiVersion`);
  }
  return answer.status;
}

async function toCredential(plugin: Plugin, status: JsonObject): Promise<Credential> {
  const field = (key: string): string => {
    const value = status[key] ?? '';
    if (typeof value === 'string') return value;
    throw pluginError(plugin, `printed a ${key} that is not text`);
  };
  const pem = (key: string): PemSource => ({
    name: `the ${key} that the credential plugin printed`,
    read: () => Promise.resolve(field(key)),
  });

  const hasKeyPair = Boolean(field('clientCertificateData') || field('clientKeyData'));
  const authorization = bearerAuthorization(field('token'));
  if (!authorization && field('token')) throw pluginError(plugin, 'printed a token that is not one line of text');
  if (!authorization && !hasKeyPair) throw pluginError(plugin, 'printed neither a token nor a certificate and key');
  const staleAt = field('expirationTimestamp') ? Date.parse(field('expirationTimestamp')) : undefined;
  if (Number.isNaN(staleAt)) throw pluginError(plugin, 'printed an expirationTimestamp that is not an RFC 3339 time');
  return {
    headers: authorization ? { authorization } : {},
    certificates: hasKeyPair
      ? await readKeyPair(pem('clientCertificateData'), pem('clientKeyData'), 'CREDENTIALS')
      : {},
    staleAt,
  };
}
