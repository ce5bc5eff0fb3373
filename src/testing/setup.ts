import { checkOptions, invalidArgument, is, type Rule } from '../base/arguments/index.js';
import { KubeError } from '../base/errors/index.js';
import { isObject } from '../base/formats/index.js';
import {
  checkResource,
  isNamespace,
  resourceName,
  type KubeObject,
  type Resource,
} from '../objects/resources/index.js';
import type { Clock } from '../base/time/index.js';
import { crdFor } from './api/crds.js';
import { BUILT_IN_KINDS, isKind } from './api/kinds.js';
import type { TestTls } from './listener.js';
import { REAL_OPTION_RULES, type RealServerOptions } from './real/options.js';

/** How a test server starts. */
export interface TestServerOptions {
  /**
   * Runs a real etcd and kube-apiserver, from the folder in `KUBEBUILDER_ASSETS`, in place of the embedded server. It
   * takes `namespaces`, `crds` and `resources`, and refuses the other options.
   */
  readonly real?: boolean | RealServerOptions | undefined;
  /** The source of time for the server and its clusters, such as a `ManualClock`. Default: the real one. */
  readonly clock?: Clock | undefined;
  /** Namespaces to create, besides `default` and `kube-system`. As on a real server, an object's must exist. */
  readonly namespaces?: readonly string[] | undefined;
  /** CustomResourceDefinitions to install, as manifests. They are served by the time that the server has started. */
  readonly crds?: readonly object[] | undefined;
  /** Custom resources to serve. One that is not in `crds` takes any content, and has a status subresource. */
  readonly resources?: readonly Resource[] | undefined;
  /** With `false`, the schemas of CRDs are ignored: objects are stored as they are sent. */
  readonly schemas?: boolean | undefined;
  /** The Kubernetes 1.x that the server says it is, by which a cache chooses how to list. Default: 34. */
  readonly minorVersion?: number | undefined;
  /** With `false`, streaming lists are refused, as by Kubernetes 1.29, which is then the default version. */
  readonly streamingLists?: boolean | undefined;
  /** With `false`, watches get no bookmarks, but for the one that ends a streaming list. */
  readonly bookmarks?: boolean | undefined;
  /** Serves HTTP/2 and HTTP/1.1 over TLS. Default: plain HTTP/1.1. */
  readonly tls?: TestTls | undefined;
}

const CRD_KIND = 'CustomResourceDefinition';
const FOR_BOTH_SERVERS = ['real', 'namespaces', 'crds', 'resources'];

const isPem = (value: unknown): boolean => (typeof value === 'string' || Buffer.isBuffer(value)) && value.length > 0;

const RULES: Readonly<Record<keyof TestServerOptions, Rule>> = {
  real: { expected: 'true, false or an object', test: (value) => is.boolean.test(value) || is.object.test(value) },
  clock: { expected: 'a Clock', test: (value) => isObject(value) && is.function.test(value.after) },
  namespaces: {
    expected: 'an array of names of namespaces',
    test: (value) => Array.isArray(value) && value.every(isNamespace.test),
  },
  crds: {
    expected: 'an array of CustomResourceDefinitions',
    test: (value) =>
      Array.isArray(value) &&
      value.every((crd) => isObject(crd) && (crd.kind ?? CRD_KIND) === CRD_KIND && isObject(crd.metadata)),
  },
  resources: is.array,
  schemas: is.boolean,
  minorVersion: is.count,
  streamingLists: is.boolean,
  bookmarks: is.boolean,
  tls: {
    expected: '{ key, cert }, both in PEM',
    test: (value) => isObject(value) && isPem(value.key) && isPem(value.cert),
  },
};

/** Throws for options that no server can start with. */
export function checkServerOptions(options: TestServerOptions): void {
  checkOptions(options, RULES);
  options.resources?.forEach(checkResource);
  if (isObject(options.real)) checkOptions(options.real, REAL_OPTION_RULES);
  for (const [name, value] of options.real ? Object.entries(options) : []) {
    if (value !== undefined && !FOR_BOTH_SERVERS.includes(name)) throw embeddedOnly(`The option ${name}`);
  }
}

/** The error for a feature that a real server does not have. */
export function embeddedOnly(feature: string): KubeError {
  return new KubeError('INVALID_ARGUMENT', `${feature} needs the embedded server, but this test server is a real one`);
}

/** The objects that a server starts with. */
export interface Seed {
  readonly namespaces: readonly string[];
  readonly crds: readonly object[];
}

/** The namespaces and CRDs that the options ask for. */
export function seedOf({ namespaces = [], crds = [], resources = [] }: TestServerOptions): Seed {
  const given = new Set(crds.map((crd) => (crd as KubeObject).metadata.name));
  const withoutCrd: Resource[] = [];
  for (const resource of resources.filter((resource) => !given.has(resourceName(resource)))) {
    const served = [...BUILT_IN_KINDS, ...withoutCrd].find((kind) => isKind(kind, resource));
    if (served?.apiVersion === resource.apiVersion) continue;
    if (served) throw invalidArgument('resources', 'one version of each kind (give a CRD for more)', resource.plural);
    if (!resource.group) throw invalidArgument('resources', 'outside the core group', resource.plural);
    withoutCrd.push(resource);
  }
  return {
    namespaces: [...new Set(['default', 'kube-system', ...namespaces])],
    crds: [...crds, ...withoutCrd.map(crdFor)],
  };
}
