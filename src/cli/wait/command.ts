import { InvalidArgumentError, Option, type Command } from 'commander';
import type { WaitGoal } from '../../wait/index.js';
import {
  addConnectionFlags,
  addOutputFlag,
  addSelectionFlags,
  duration,
  examples,
  repeated,
  shortValue,
} from '../flags.js';
import type { Session } from '../session.js';
import type { WaitFlags } from './run.js';

const EXAMPLES = {
  'Until both are ready, or why they are not': 'wait deploy/web sts/db -n shop --timeout 2m',
  'Everything that was just applied': 'wait -f manifests.yaml',
  'All the pods of an app, as they come and go': 'wait pods -l app=web',
  'A condition of a custom resource': 'wait certificate/web --for condition=Issuing=False',
  'Until it is gone, with the outcome as JSON': 'wait ns/preview --for delete -o json',
};

const EXIT_CODES = '\nExits with 0 when the goal holds, 1 when the wait failed or timed out, and 2 for a wrong call.';

/** Declares `kube-informers wait`. */
export function addWait(program: Command, session: Session): void {
  const command = program
    .command('wait')
    .description('wait until objects are ready, and say why if they are not')
    .argument('[object...]', 'KIND/NAME..., KIND NAME..., or KIND[,KIND...] with a selector or --all')
    .option('--for <goal>', 'ready (the default), rollout, delete or condition=NAME[=VALUE]', goal)
    .addOption(
      new Option('--timeout <duration>', 'how long to wait; 0 looks just once')
        .argParser(duration)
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
    .option('--allow-empty', 'take a selector that matches nothing for success');
  addOutputFlag(command, ['text', 'json']);
  addConnectionFlags(command)
    .addHelpText('after', `${EXIT_CODES}\n${examples(EXAMPLES)}`)
    .action(async (objects: string[], flags: WaitFlags) => (await import('./run.js')).wait(objects, flags, session));
}

function goal(text: string, earlier: WaitGoal | undefined): WaitGoal {
  // To take the last would report success for a goal that was never looked at.
  if (earlier) throw new InvalidArgumentError('A wait has one goal. Run the command once for each.');
  const [, type, status] = /^condition=([^=]+)(?:=(.+))?$/i.exec(text) ?? [];
  if (type) return { type, status };
  const word = (['ready', 'rollout', 'delete'] as const).find((one) => one === text.toLowerCase());
  if (!word) throw new InvalidArgumentError('Choose ready, rollout, delete or condition=NAME[=VALUE].');
  return word;
}
