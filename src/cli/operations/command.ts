import { InvalidArgumentError, Option, type Command } from 'commander';
import { addConnectionFlags, examples, nonEmpty, repeated, shortValue } from '../flags.js';
import type { Session } from '../session.js';
import type { RunFlags } from './run.js';

const CRDS_EXAMPLES = { 'Install the CRDs': 'operations crds --group ops.example.com | kubectl apply -f -' };
const RUN_EXAMPLES = {
  'Run the WatchOperations in a file, with no CRD': 'operations run --functions functions.mjs -f watch.yaml',
  'Run those in the cluster, on one replica of several':
    'operations run --functions functions.mjs --group ops.example.com --leader-elect',
};

function count(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 9999.');
  return Number(text);
}

/** Declares `kube-informers operations crds` and `kube-informers operations run`. */
export function addOperations(program: Command, session: Session): void {
  const operations = program
    .command('operations')
    .description('run a pipeline of functions whenever an object changes');

  operations
    .command('crds')
    .description('print the CRDs of WatchOperation and Operation')
    .requiredOption('--group <group>', 'their API group, such as ops.example.com', nonEmpty)
    .addHelpText('after', examples(CRDS_EXAMPLES))
    .action(async ({ group }: { group: string }) => (await import('./crds.js')).printCrds(group, session));

  const run = operations
    .command('run')
    .description('run WatchOperations and Operations until interrupted')
    .requiredOption('--functions <file>', 'a module whose default export maps names to functions', nonEmpty)
    .addOption(
      new Option('--group <group>', 'run the custom resources of this API group')
        .argParser(nonEmpty)
        .conflicts('filename'),
    )
    .option(
      '-f, --filename <path>',
      'run these manifests instead: a file, a folder or - (may be repeated)',
      (value, earlier?: string[]) => repeated(shortValue(value), earlier),
    )
    .option('-R, --recursive', 'read subfolders too')
    .addOption(new Option('--leader-elect', 'run only while holding a Lease').conflicts('filename'))
    .option('--leader-elect-namespace <name>', "the Lease's namespace (default: the context's)", nonEmpty)
    .option('--concurrency <count>', 'how many attempts may be under way (default: 50)', count)
    .option(
      '--concurrency-per-watch <count>',
      'how many unfinished Operations a WatchOperation may have (default: 10)',
      count,
    );
  addConnectionFlags(run)
    .addHelpText('after', examples(RUN_EXAMPLES))
    .action(async (flags: RunFlags) => (await import('./run.js')).runOperations(flags, session));
}
