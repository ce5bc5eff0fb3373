import { checkOptions, invalidArgument, is, type Rule } from '../arguments/index.js';
import { KubeError } from '../errors/index.js';
import { isObject } from '../formats/index.js';
import {
  checkResource,
  CustomResourceDefinitions,
  isNamespace,
  Namespaces,
  type Resource,
} from '../resources/index.js';
import type { Clock } from '../time/index.js';
import { crdFor } from './api/crds.js';
import { builtIn, isKind } from './api/kinds.js';
import type { Registry } from './api/registry.js';
import { decode } from './api/validate.js';
import type { TestTls } from './listener.js';

/** How a test server starts. */
export interface TestServerOptions {
  /** The source of time for the server and its clusters, such as a `ManualClock`. Default: the real one. */
  readonly clock?: Clock | undefined;
  /** Namespaces to create, besides `default` and `kube-system`. As on a real server, an object's must exist. */
  readonly namespaces?: readonly string[] | undefined;
  /** Custom resources to serve. Each gets a CRD that takes any content and has a status subresource. */
  readonly resources?: readonly Resource[] | undefined;
  /** With `false`, streaming lists are refused, as by Kubernetes 1.29. */
  readonly streamingLists?: boolean | undefined;
  /** With `false`, watches get no bookmarks, but for the one that ends a streaming list. */
  readonly bookmarks?: boolean | undefined;
  /** Serves HTTP/2 and HTTP/1.1 over TLS. Default: plain HTTP/1.1. */
  readonly tls?: TestTls | undefined;
  /** The streams that one HTTP/2 connection may carry. Needs `tls`. Default: 100. */
  readonly maxConcurrentStreams?: number | undefined;
}

const isPem = (value: unknown): boolean => (typeof value === 'string' || Buffer.isBuffer(value)) && value.length > 0;

const RULES: Readonly<Record<keyof TestServerOptions, Rule>> = {
  clock: { expected: 'a Clock', test: (value) => isObject(value) && is.function.test(value.after) },
  namespaces: {
    expected: 'an array of names of namespaces',
    test: (value) => Array.isArray(value) && value.every(isNamespace.test),
  },
  resources: is.array,
  streamingLists: is.boolean,
  bookmarks: is.boolean,
  tls: {
    expected: '{ key, cert }, both in PEM',
    test: (value) => isObject(value) && isPem(value.key) && isPem(value.cert),
  },
  maxConcurrentStreams: is.count,
};

/** Throws for options that no server can start with. */
export function checkServerOptions(options: TestServerOptions): void {
  checkOptions(options, RULES);
  options.resources?.forEach(checkResource);
  if (options.maxConcurrentStreams !== undefined && !options.tls) {
    throw new KubeError('INVALID_ARGUMENT', 'maxConcurrentStreams needs tls: without it the server speaks HTTP/1.1');
  }
}

/** Creates the namespaces and CRDs that a server starts with. */
export function seed(registry: Registry, { namespaces = [], resources = [] }: TestServerOptions): void {
  const create = (resource: Resource, body: object): void =>
    void registry.create(builtIn(resource), decode(resource, body), { manager: 'kube-apiserver' });

  for (const name of new Set(['default', 'kube-system', ...namespaces])) create(Namespaces, { metadata: { name } });
  for (const resource of resources) {
    const served = registry.kinds.find((kind) => isKind(kind, resource));
    if (served?.apiVersion === resource.apiVersion) continue;
    if (served) throw invalidArgument('resources', 'one version of each kind (create a CRD for more)', resource.plural);
    if (!resource.group) throw invalidArgument('resources', 'outside the core group', resource.plural);
    create(CustomResourceDefinitions, crdFor(resource));
  }
}

/** A kubeconfig with the contexts `test`, which is current, and `direct`. */
export function kubeConfigFor(url: string, directUrl: string, tls: TestTls | undefined): string {
  // client-node refuses an `http:` server unless it is told to skip verification.
  const plain = { 'insecure-skip-tls-verify': true };
  const trust = tls ? { 'certificate-authority-data': Buffer.from(tls.cert).toString('base64') } : plain;
  const clusters = [
    { name: 'test', cluster: { server: url, ...trust } },
    { name: 'direct', cluster: { server: directUrl, ...plain } },
  ];
  const contexts = clusters.map(({ name }) => ({
    name,
    context: { cluster: name, user: 'test', namespace: 'default' },
  }));
  // Without a token, kubectl asks for a user name and a password.
  const users = [{ name: 'test', user: { token: 'unchecked-by-the-test-server' } }];
  return JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': 'test', clusters, contexts, users });
}
