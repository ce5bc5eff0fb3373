import type { JsonObject } from '../../base/formats/index.js';
import type { Kind } from './kinds.js';
import { SCALE } from './scale.js';
import { noSuchPath, unimplemented } from './status.js';

const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];

/** The document at a path that names no resource: the version, or legacy discovery, to which all clients fall back. */
export function discover(path: string, kinds: readonly Kind[], minor: number): JsonObject {
  if (path === '/version')
    return { major: '1', minor: String(minor), gitVersion: `v1.${minor}.0+kube-informers-test-server` };
  if (path === '/api') return { kind: 'APIVersions', versions: ['v1'], serverAddressByClientCIDRs: [] };
  if (!/^\/apis?(\/|$)/.test(path)) throw unimplemented(`the path ${JSON.stringify(path || '/')}`);

  const groups = [...new Set(kinds.map(({ group }) => group))].filter(Boolean).map((name) => {
    const versions = [...new Set(kinds.filter(({ group }) => group === name).map(({ version }) => version))]
      .sort(byPriority)
      .map((version) => ({ groupVersion: `${name}/${version}`, version }));
    return { name, versions, preferredVersion: versions[0] };
  });
  if (path === '/apis') return { kind: 'APIGroupList', apiVersion: 'v1', groups };
  const group = groups.find(({ name }) => path === `/apis/${name}`);
  if (group) return { kind: 'APIGroup', apiVersion: 'v1', ...group };

  const served = kinds.filter(({ group, apiVersion }) => path === `/${group ? 'apis' : 'api'}/${apiVersion}`);
  if (!served[0]) throw noSuchPath();
  const resources = served.flatMap(describe);
  return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: served[0].apiVersion, resources };
}

/** The entries of a kind and of its subresources. */
function describe({
  plural,
  singular,
  kind,
  namespaced,
  shortNames,
  categories,
  hasStatus,
  scale,
}: Kind): JsonObject[] {
  const verbs = VERBS.filter((verb) => !(kind === 'Namespace' && verb === 'deletecollection'));
  const subresource = { singularName: '', namespaced, kind, verbs: ['get', 'patch', 'update'] };
  const { group, version } = SCALE;
  return [
    { name: plural, singularName: singular ?? kind.toLowerCase(), namespaced, kind, verbs, shortNames, categories },
    ...(scale ? [{ name: `${plural}/scale`, ...subresource, group, version, kind: SCALE.kind }] : []),
    ...(hasStatus ? [{ name: `${plural}/status`, ...subresource }] : []),
  ];
}

/** Stable before beta before alpha, and then the newest first. */
function byPriority(a: string, b: string): number {
  const stability = (version: string): number =>
    [/^v\d+alpha/, /^v\d+beta/, /^v\d+$/].findIndex((s) => s.test(version));
  return stability(b) - stability(a) || b.localeCompare(a, 'en', { numeric: true });
}
