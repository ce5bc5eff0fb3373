import type { Command } from 'commander';
import { addConnectionFlags, examples, nonEmpty, repeated } from '../flags.js';
import type { Session } from '../session.js';
import type { CodegenFlags } from './run.js';

const EXAMPLES = {
  'Types for your own CRD': 'codegen crd.yaml --out src/generated',
  'In CI: fail if they are out of date': 'codegen crd.yaml --out src/generated --check',
  'Types for a CRD that is installed': 'codegen --from-cluster certificates.cert-manager.io --out src/generated',
};

/** Declares `kube-informers codegen`. */
export function addCodegen(program: Command, session: Session): void {
  const command = program
    .command('codegen')
    .description('write TypeScript types for custom resources')
    .argument('[file...]', 'manifests that hold CRDs: files, folders, or - for standard input')
    .requiredOption('--out <folder>', 'where to write one module for each served version', nonEmpty)
    .option('--check', 'write nothing, and exit with 1 if the folder is out of date')
    .option('-R, --recursive', 'read subfolders too')
    .option('--from-cluster <name>', 'read this CRD from the cluster (may be repeated)', repeated);
  addConnectionFlags(command)
    .addHelpText('after', examples(EXAMPLES))
    .action(async (files: string[], flags: CodegenFlags) => (await import('./run.js')).codegen(files, flags, session));
}
