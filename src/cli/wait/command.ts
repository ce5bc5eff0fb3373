import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  addConnectionFlags,
  addOutputFlag,
  addRequestTimeoutFlag,
  addRulesFlag,
  addSelectionFlags,
  duration,
  examples,
  repeated,
  shortValue,
} from '../flags.js';
import type { Session } from '../session.js';
import { addGoal, GOALS } from './goal.js';
import type { WaitFlags } from './run.js';

const EXAMPLES = {
  'Until both are ready, or why they are not': 'wait deploy/web sts/db -n shop --timeout 2m',
  'Everything that was just applied': 'wait -f manifests.yaml --fail-fast',
  'Until a Job has ended, with its output': 'wait job/migrate --follow',
  'All the pods of an app, as they come and go': 'wait pods -l app=web',
  'A condition of a custom resource': 'wait certificate/web --for condition=Issuing=False',
  'Until it exists and has an address': "wait svc/web --for create --for 'jsonpath={.status.loadBalancer.ingress}'",
  'Until it is gone, with the outcome as JSON': 'wait ns/preview --for delete -o json',
};

const EXIT_CODES = '\nExits with 0 when the goal holds, 1 when the wait failed or timed out, and 2 for a wrong call.';

/** Declares `kube-informers wait`. */
export function addWait(program: Command, session: Session): void {
  const command = program
    .command('wait')
    .description('wait until objects are ready, and say why if they are not')
    .argument('[object...]', 'KIND/NAME..., KIND NAME..., or KIND[,KIND...] with a selector or --all')
    .option('--for <goal>', `${GOALS} (may be repeated; default: ready)`, addGoal)
    .addOption(
      new Option('--timeout <duration>', 'how long to wait; 0 looks just once, and -1s means a week')
        .argParser(timeout)
        .default(300_000, '5m'),
    )
    .option(
      '-f, --filename <path>',
      'the objects in a manifest, a folder, or - for standard input (may be repeated)',
      (path, earlier?: string[]) => repeated(shortValue(path), earlier),
    )
    .option('-R, --recursive', 'read subfolders too');
  addSelectionFlags(command)
    .option('--all', 'every object of the kind')
    .option('--allow-empty', 'take a selector that matches nothing for success')
    .option('--fail-fast', 'end as soon as a cause will not go away, such as a bad image or a crash loop')
    .option('--logs <lines>', "add the end of a crashed container's log, which may hold secrets", lineCount)
    .option('--follow', 'print the logs of the pods while waiting')
    .option('--stable-for <duration>', 'how long a new pod without probes must stay up (default: 5s)', stableFor)
    .option('--require-evidence', 'fail for an object whose readiness is unknown');
  addRulesFlag(command);
  addRequestTimeoutFlag(command);
  addOutputFlag(command, ['text', 'json']);
  addConnectionFlags(command)
    .addHelpText('after', `${EXIT_CODES}\n${examples(EXAMPLES)}`)
    .action(async (objects: string[], flags: WaitFlags) => (await import('./run.js')).wait(objects, flags, session));
}

/** As in kubectl, a negative timeout means a week. */
function timeout(text: string): number {
  const ms = duration(text);
  return ms < 0 ? duration('168h') : ms;
}

function stableFor(text: string): number {
  const ms = duration(text);
  if (ms < 0) throw new InvalidArgumentError('Give a duration of 0 or more, such as 30s.');
  return ms;
}

function lineCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a number of lines, such as 20.');
  return Number(text);
}
