// Writes src/client/codec/protobuf/table.ts from the Go types of each Kubernetes release that the library reads as protobuf.
// Only the Go types say which fields JSON leaves out, and in what order it has the others.
//
//   npm run protobuf-table
//
// That clones kubernetes/api and kubernetes/apimachinery, and takes every release that they have. Then run
// test/codec/protobuf.real.test.ts against the newest. To add a kind, first name it in coverage.ts, beside the table.
// `--api` and `--apimachinery` name clones to use instead, and `--unreleased` takes their HEAD for the next release.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { KINDS, MINOR_VERSIONS } from '../src/client/codec/protobuf/coverage.js';

/** The types that are not structs in JSON, by what the table calls them. The decoder knows each of them. */
const SCALARS: Record<string, string> = {
  string: 'string',
  bool: 'bool',
  int32: 'int',
  int64: 'int',
  '[]byte': 'bytes',
  'types.UID': 'string',
  'resource.Quantity': 'quantity',
  'intstr.IntOrString': 'intOrString',
  'meta.Time': 'time',
  'meta.MicroTime': 'microTime',
  'meta.FieldsV1': 'json',
};
const PACKAGE_ALIASES: Record<string, string> = { metav1: 'meta', v1: 'core', corev1: 'core', api: 'core' };

const { values: options } = parseArgs({
  options: { api: { type: 'string' }, apimachinery: { type: 'string' }, unreleased: { type: 'boolean' } },
});

const git = (folder: string, ...args: string[]) => execFileSync('git', ['-C', folder, ...args]).toString();

function clone(repository: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'kube-informers-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  git(folder, 'clone', '--bare', `https://github.com/kubernetes/${repository}`, '.');
  return folder;
}

const api = options.api ?? clone('api');
const apimachinery = options.apimachinery ?? clone('apimachinery');

/** Such as `34.3`, in order. Patch releases count, as some of them have changed the JSON. */
const tagged = git(api, 'tag', '--sort=version:refname')
  .split('\n')
  .flatMap((tag) => /^v0\.(\d+\.\d+)$/.exec(tag)?.[1] ?? [])
  .filter((release) => parseInt(release) >= MINOR_VERSIONS.oldest);
const releases = options.unreleased ? [...tagged, `${parseInt(tagged.at(-1)!) + 1}.0`] : tagged;

const sources = new Map<string, string>();
function source(release: string, pkg: string, file: string): string {
  const revision = tagged.includes(release) ? `v0.${release}` : 'HEAD';
  // A package is named for its group, and for its version unless that is v1: `batch`, `schedulingv1alpha3`.
  const [, group, version = 'v1'] = /^(.+?)(v\d\w*)?$/.exec(pkg)!;
  const path = `${revision}:${pkg === 'meta' ? 'pkg/apis/meta' : group}/${version}/${file}`;
  if (!sources.has(path)) {
    const text = git(pkg === 'meta' ? apimachinery : api, 'show', path);
    sources.set(path, text.replace(/^\s*(\/\/.*|\/\*[^]*?\*\/)\n/gm, ''));
  }
  return sources.get(path)!;
}

/** The structs that one release's kinds are made of, each as its fields in the table's notation. */
function structsOf(release: string): Map<string, string[]> {
  const structs = new Map<string, string[]>();

  /** A Go type as the table writes it. Aliases are resolved, and each struct is added when it is first met. */
  function typeOf(goType: string, within: string, isNested = true): string {
    if (SCALARS[goType]) return SCALARS[goType];
    const [, wrapper, element] = /^(\*|\[\]|map\[[\w.]+\])(.+)/.exec(goType) ?? [];
    if (wrapper) return (wrapper.startsWith('map') ? '{}' : wrapper) + typeOf(element!, within);

    const [name, alias = within] = goType.split('.').reverse() as [string, string?];
    const pkg = PACKAGE_ALIASES[alias] ?? alias;
    const id = pkg === 'core' ? name : `${pkg}.${name}`;
    if (SCALARS[id]) return SCALARS[id];
    const types = source(release, pkg, 'types.go');
    const body = new RegExp(`^type ${name} struct ?\\{(\\}|[^]*?^\\})`, 'm').exec(types)?.[1];
    if (body === undefined) {
      const underlying = new RegExp(`^type ${name} (?:= )?(\\S+)`, 'm').exec(types)?.[1];
      if (!underlying) throw new Error(`1.${release} has no type ${id}`);
      return typeOf(underlying, pkg);
    }
    if (types.includes(`${name}) MarshalJSON`)) throw new Error(`${id} has JSON of its own`);
    if (isNested && /\bTypeMeta\b/.test(body)) throw new Error(`Protobuf has no kind for a nested ${id}`);
    if (!structs.has(id)) {
      structs.set(id, []);
      const lines = body.split('\n').filter((line) => /\w/.test(line) && !/\bTypeMeta\b/.test(line));
      structs.set(
        id,
        lines.map((line) => fieldOf(line, pkg, name)),
      );
    }
    return id;
  }

  function fieldOf(line: string, pkg: string, struct: string): string {
    const [, declaration, tags] = /^\s*(.+?)\s*`(.*)`/.exec(line) ?? [];
    if (!declaration) throw new Error(`Cannot read a field of ${struct} in 1.${release}: ${line}`);
    const [goName, goType = goName!] = declaration.split(/\s+/);
    const [name, ...options] = /json:"(.*?)"/.exec(tags!)![1]!.split(',');
    const number = /protobuf:"\w+,(\d+)/.exec(tags!)![1];
    // Nothing checks a tag against the wire, whereas the server's encoder is generated from this file.
    const proto = new RegExp(`^message ${struct} \\{[^]*?^\\}`, 'm').exec(source(release, pkg, 'generated.proto'))![0];
    const protoName = /name=(\w+)/.exec(tags!)?.[1] ?? goName;
    if (!new RegExp(` (${protoName}|${name}) = ${number};`, 'i').test(proto))
      throw new Error(`${struct}.${goName} is not field ${number} in 1.${release}`);

    const type = typeOf(goType, pkg);
    if (!name) return `${number} ...${type}`;
    if (options.includes('omitzero') && type !== 'time') throw new Error(`${struct}.${name} has omitzero`);
    // To Go, a struct is never empty.
    const canBeEmpty = /^(\*|\[\]|\{\}|(string|bool|int|bytes)$)/.test(type);
    const isOmitted = options.includes('omitzero') || (options.includes('omitempty') && canBeEmpty);
    return `${number} ${name}${isOmitted ? '?' : ''} ${type}`;
  }

  for (const name of Object.values(KINDS)) typeOf(name, 'core', false);
  typeOf('meta.ListMeta', 'core');
  return structs;
}

/** A field, and the indexes of the first release that has it and of the first after that which does not. */
interface Field {
  readonly text: string;
  readonly since: number;
  until: number;
}

/** Each struct's fields in all releases, in an order that is right for each of them. */
const table = new Map<string, Field[]>();
for (const [index, release] of releases.entries()) {
  for (const [id, texts] of structsOf(release)) {
    const fields = table.get(id) ?? [];
    table.set(id, fields);
    let next = 0;
    for (const text of texts) {
      const same = fields.findIndex((field, at) => at >= next && field.text === text && field.until === index);
      if (same < 0) fields.splice(next++, 0, { text, since: index, until: index + 1 });
      else [fields[same]!.until, next] = [index + 1, same + 1];
    }
  }
  sources.clear();
}

const withVersions = ({ text, since, until }: Field) =>
  since === 0 && until === releases.length ? text : `${text} @${releases[since]}-${releases[until] ?? ''}`;
const rows = [...table].sort(([a], [b]) => (a < b ? -1 : 1));
const fileOf = (name: string) => new URL(`../src/client/codec/protobuf/${name}`, import.meta.url);
const coverage = readFileSync(fileOf('coverage.ts'), 'utf8');
writeFileSync(fileOf('coverage.ts'), coverage.replace(/newest: \d+/, `newest: ${parseInt(releases.at(-1)!)}`));
const unreleased = options.unreleased
  ? `, the last as it stood on ${git(api, 'log', '-1', '--format=%cs').trim()}`
  : '';
writeFileSync(
  fileOf('table.ts'),
  `// Generated by .ci/protobuf-table.ts. Do not edit. schema.ts explains the notation.
// Made from kubernetes/api and kubernetes/apimachinery (Apache-2.0), 1.${releases[0]} to 1.${releases.at(-1)}${unreleased}.

/** The fields of each struct of the Kubernetes API that the library reads as protobuf. */
export const TABLE: Readonly<Record<string, string>> = {
${rows.map(([id, fields]) => `  '${id}': '${fields.map(withVersions).join(', ')}',`).join('\n')}
};
`,
);
