import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { KubeError } from '../../../base/errors/index.js';
import { show } from '../../../base/arguments/index.js';
import { Fields } from './fields.js';
import { findInCluster, SERVICE_ACCOUNT } from './in-cluster.js';
import { mergeKubeconfigs, parseKubeconfig, type Kubeconfig } from './kubeconfig.js';
import { readRestConfig, readServer, type RestConfig } from './rest-config.js';
import { looksLikeContent, readIfPresent, readText, showPath } from './read-file.js';

/** Loads the context `contextName`, or the current one, from the file at `path` or from where kubectl looks. */
export async function loadRestConfig(path: string | undefined, contextName: string | undefined): Promise<RestConfig> {
  const candidates = (path === undefined ? defaultFiles() : [path]).map((file) => resolve(file));
  const found = new Map<string, Kubeconfig>();
  for (const file of candidates) {
    const text = await (path === undefined ? readIfPresent : readText)(file, 'the kubeconfig', 'INVALID_CONFIG');
    if (text !== undefined)
      found.set(file, await parseKubeconfig(text, { name: `kubeconfig ${showPath(file)}`, file }));
  }
  const config = mergeKubeconfigs([...found.values()]);
  const source = `kubeconfig ${[...found.keys()].map(showPath).join(', ')}`;
  const pod = await findInCluster();

  const name = contextName ?? config.currentContext;
  if (found.size === 0 && (name !== undefined || !pod)) throw nothingFound(candidates);
  const context = name === undefined ? undefined : lookUp(config.contexts, 'context', name, source);
  const namespace = context?.text('namespace') ?? pod?.namespace;
  if (pod && path === undefined && !context?.has('cluster')) return readRestConfig(pod.cluster, pod.user, namespace);
  return readContext(config, context, source, namespace);
}

/** What a kubeconfig that came as text may do on this machine. */
interface Permissions {
  readonly allowPlugins?: boolean | undefined;
  readonly allowFiles?: boolean | undefined;
}

/** Reads a context of a kubeconfig that is somebody else's text. The pod's own cluster never stands in for it. */
export async function parseRestConfig(
  text: string,
  contextName: string | undefined,
  { allowPlugins, allowFiles }: Permissions,
): Promise<RestConfig> {
  const source = 'kubeConfigText';
  const config = await parseKubeconfig(text, { name: source, refusesFiles: !allowFiles });
  const name = contextName ?? config.currentContext;
  const context = name === undefined ? undefined : lookUp(config.contexts, 'context', name, source);
  const restConfig = readContext(config, context, source, context?.text('namespace'));
  if (allowPlugins || !['exec', 'authProvider'].includes(restConfig.login.type)) return restConfig;
  const cure = 'Give the user a token or a certificate, or pass allowPlugins if you trust its author';
  throw new KubeError('INVALID_CONFIG', `The user in ${source} logs in by an exec plugin or auth-provider. ${cure}`);
}

function readContext(
  config: Kubeconfig,
  context: Fields | undefined,
  source: string,
  namespace: string | undefined,
): RestConfig {
  if (!context) {
    const cure = `Pass the option "context", or run \`kubectl config use-context\`. ${known(config.contexts, 'context')}`;
    throw new KubeError('INVALID_CONFIG', `No current-context is set in ${source}. ${cure}`);
  }

  const cluster = lookUp(config.clusters, 'cluster', context.requiredText('cluster'), source);
  const userName = context.text('user');
  // kubectl sends a user's credentials over TLS only, so without it the user need not exist.
  const isSecure = readServer(cluster).protocol === 'https:';
  const user =
    isSecure && userName !== undefined
      ? lookUp(config.users, 'user', userName, source)
      : (config.users.get(userName ?? '') ?? new Fields({}, { name: source }));
  return readRestConfig(cluster, user, namespace);
}

/** The entry of this name, or an error that lists the names there are. */
export function lookUp<T>(entries: ReadonlyMap<string, T>, kind: string, name: string, source: string): T {
  const entry = entries.get(name);
  if (entry !== undefined) return entry;
  throw new KubeError('INVALID_CONFIG', `There is no ${kind} ${show(name)} in ${source}. ${known(entries, kind)}`);
}

function known(entries: ReadonlyMap<string, unknown>, kind: string): string {
  const names = [...entries.keys()].sort().map(show);
  if (names.length === 0) return `It has no ${kind}s`;
  return `Its ${kind}s are: ${names.slice(0, 20).join(', ')}${names.length > 20 ? ', …' : ''}`;
}

function defaultFiles(): string[] {
  const { KUBECONFIG, HOME, HOMEDRIVE, HOMEPATH } = process.env;
  if (KUBECONFIG) {
    const files = KUBECONFIG.split(delimiter).filter(Boolean);
    if (!looksLikeContent(KUBECONFIG) || files.some((file) => existsSync(file))) return [...new Set(files)];
    throw new KubeError(
      'INVALID_CONFIG',
      "KUBECONFIG must hold the paths of files, but seems to hold a file's content",
    );
  }
  const inHome = (home: string): string => join(home, '.kube', 'config');
  const windowsHomes = process.platform === 'win32' ? [HOME, HOMEDRIVE && HOMEPATH && HOMEDRIVE + HOMEPATH] : [];
  return [inHome(windowsHomes.find((home) => home && existsSync(inHome(home))) ?? homedir())];
}

function nothingFound(candidates: readonly string[]): KubeError {
  const files = `${candidates.map(showPath).join(', ')}${process.env.KUBECONFIG ? ' (from KUBECONFIG)' : ''}`;
  return new KubeError(
    'INVALID_CONFIG',
    `Found no kubeconfig at ${files}. Set KUBECONFIG or pass the option "kubeConfig". In a pod, pass no context: ` +
      `its service account is used, given KUBERNETES_SERVICE_HOST, KUBERNETES_SERVICE_PORT and ${SERVICE_ACCOUNT}/token`,
  );
}
