import type { Command } from 'commander';
import {
  addConnectionFlags,
  addOutputFlag,
  addRequestTimeoutFlag,
  addRulesFlag,
  addSelectionFlags,
  examples,
} from '../flags.js';
import type { Session } from '../session.js';
import type { WatchFlags } from './run.js';

const EXAMPLES = {
  'Follow the pods of an app': 'watch pods -n shop -l app=web',
  'See which fields of a Deployment change': 'watch deploy web -o diff',
  'One event a line, for a program': 'watch configmaps -A -o json',
};

/** Declares `kube-informers watch`. */
export function addWatch(program: Command, session: Session): void {
  const command = program
    .command('watch')
    .description('print objects as they change, across any reconnection')
    .argument('<resource>', 'a kind as kubectl names it, such as pods, deploy or deploy/web')
    .argument('[name]', 'only the object of this name');
  addSelectionFlags(command);
  addOutputFlag(command, ['table', 'json', 'diff']);
  addRulesFlag(command);
  addRequestTimeoutFlag(command);
  addConnectionFlags(command)
    .addHelpText('after', examples(EXAMPLES))
    .action(async (resource: string, name: string | undefined, flags: WatchFlags) => {
      const { watchObjects } = await import('./run.js');
      await watchObjects(name === undefined ? resource : `${resource}/${name}`, flags, session);
    });
}
