// `kube-informers deploy` and `undeploy`: the functions of the same names, with their plan and progress printed.
import { Option, type Command } from 'commander';
import { addConnectionFlags, addOutputFlag, addRulesFlag, duration, examples, repeated, shortValue } from '../flags.js';
import type { Session } from '../session.js';
import type { DeployFlags, UndeployFlags } from './run.js';

const DEPLOY_EXAMPLES = {
  'See what would change': 'deploy shop -f k8s/ -n shop --dry-run',
  'A kustomization, whose Job changes with each release': 'deploy shop -f <(kubectl kustomize .) --replace Job',
  'The application only after its migration has run': 'deploy shop --stages -f migrate.yaml -f app/',
  'Take over what kubectl apply made': 'deploy shop -f k8s/ --adopt',
};
const UNDEPLOY_EXAMPLES = { 'With its volumes': 'undeploy shop -n shop --prune PersistentVolumeClaim' };

const EXIT_CODES = '\nExits with 0 when all is done, 1 when it failed or timed out, and 2 for a wrong call.';

/** Declares `kube-informers deploy` and `kube-informers undeploy`. */
export function addDeploy(program: Command, session: Session): void {
  const deploy = program
    .command('deploy')
    .description('apply what differs, wait until it is ready, and remove what is no longer declared')
    .requiredOption(
      '-f, --filename <path>',
      'a manifest, a folder, or - for standard input (may be repeated)',
      (path, earlier?: string[]) => repeated(shortValue(path), earlier),
    )
    .option('-R, --recursive', 'read subfolders too')
    .option('--stages', 'apply each -f only when the one before it is ready')
    .option('--replace <kind>', 'delete and recreate this kind if an immutable field changes (may be repeated)', kinds)
    .option('--adopt', 'take over objects that exist and belong to no other set')
    .option('--fail-fast', 'end as soon as a cause will not go away, such as a bad image or a crash loop');
  addSetFlags(addRulesFlag(deploy), DEPLOY_EXAMPLES).action(async (name: string, flags: DeployFlags) =>
    (await import('./run.js')).runDeploy(name, flags, session),
  );

  const undeploy = program.command('undeploy').description('remove what deploy made under a name');
  addSetFlags(undeploy, UNDEPLOY_EXAMPLES).action(async (name: string, flags: UndeployFlags) =>
    (await import('./run.js')).runUndeploy(name, flags, session),
  );
}

function addSetFlags(command: Command, calls: Readonly<Record<string, string>>): Command {
  command
    .argument('<name>', 'the name of the set')
    .option('-n, --namespace <name>', "the set's namespace (default: the context's)", shortValue)
    .option('--dry-run', 'only print the plan')
    .option('--prune <kind>', 'also remove what is spared of that kind, such as PersistentVolumeClaim', kinds)
    .addOption(
      new Option('--timeout <duration>', 'how long the whole may take').argParser(duration).default(300_000, '5m'),
    );
  return addConnectionFlags(addOutputFlag(command, ['text', 'json'])).addHelpText(
    'after',
    `${EXIT_CODES}\n${examples(calls)}`,
  );
}

function kinds(text: string, earlier: readonly string[] = []): string[] {
  return text.split(',').reduce((all, kind) => repeated(kind.trim(), all), [...earlier]);
}
