import { planChanges, writeChanges } from './folder.js';
import { generateModules, type Definition } from './module.js';
import { CustomResourceDefinitions, resourceName } from '../../objects/resources/index.js';
import { wrongCall } from '../exit.js';
import { connectWith, type ConnectionFlags } from '../flags.js';
import { readEntries } from '../manifests.js';
import type { Session } from '../session.js';

/** The flags of `kube-informers codegen`. */
export interface CodegenFlags extends ConnectionFlags {
  readonly out: string;
  readonly check?: boolean;
  readonly recursive?: boolean;
  readonly fromCluster?: readonly string[];
}

/** Brings the output folder up to date, or with `--check` says whether it is. */
export async function codegen(files: readonly string[], flags: CodegenFlags, session: Session): Promise<void> {
  if (files.length === 0 && !flags.fromCluster) throw wrongCall('Name a file with CRDs, or use --from-cluster NAME');
  // An installation's manifest holds its CRDs among other objects.
  const entries = await readEntries(files, session, { ...flags, kustomization: 'skip' });
  const inFiles = entries.filter(({ object }) => object.kind === CustomResourceDefinitions.kind);
  if (files.length > 0 && inFiles.length === 0)
    throw wrongCall(`There is no ${CustomResourceDefinitions.kind} in ${files.join(', ')}`);
  const modules = generateModules([...inFiles, ...(await fromCluster(flags, session))]);
  if (modules.length === 0) throw wrongCall('None of the CRDs serves a version');

  const changes = await planChanges(flags.out, modules);
  if (changes.length === 0) {
    session.out.line(`${flags.out} is up to date`);
  } else if (flags.check) {
    const paths = changes.map(({ path }) => `\n  ${path}`).join('');
    throw new Error(`These files are out of date. Run the same command without --check:${paths}`);
  } else {
    await writeChanges(changes);
    for (const { path, text } of changes) session.out.line(`${text === undefined ? 'removed' : 'wrote'} ${path}`);
  }
}

async function fromCluster(flags: CodegenFlags, session: Session): Promise<Definition[]> {
  if (!flags.fromCluster) return [];
  const { signal } = session;
  await using cluster = await connectWith(flags, session);
  const crds = cluster.api(CustomResourceDefinitions);
  const read = async (wanted: string): Promise<Definition> => {
    const name = resourceName(await cluster.resolve(wanted, { signal }));
    const object = await crds.get(name, { ignoreNotFound: true, signal });
    if (!object) throw wrongCall(`${name} is not a custom resource: it has no CRD`);
    return { object, source: `The CRD ${name}` };
  };
  return await Promise.all(flags.fromCluster.map(read));
}
