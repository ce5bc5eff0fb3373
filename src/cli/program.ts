// The command. Each subcommand has a folder, in which `command.ts` declares the flags and `run.ts` does the work. They
// reach the process only through a `Session`, so a test runs them without one of its own.
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { messageOf } from '../base/errors/index.js';
import { addCodegen } from './codegen/command.js';
import { addDeploy } from './deploy/command.js';
import { EXIT, exitCodeOf, Interruption } from './exit.js';
import { examples, withVerbFirst } from './flags.js';
import { addOperations } from './operations/command.js';
import { Output, type Environment, type OutputStream } from './output.js';
import type { Session } from './session.js';
import { addWait } from './wait/command.js';
import { addWatch } from './watch/command.js';

/** The process that the command runs in, or a test's stand-in for it. */
interface Host extends Omit<Session, 'out' | 'err'> {
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
  readonly env: Environment;
}

/** Each declares its flags, and imports what does the work only when it is called. */
const SUBCOMMANDS: readonly ((program: Command, session: Session) => void)[] = [
  addWait,
  addWatch,
  addDeploy,
  addCodegen,
  addOperations,
];

const EXAMPLES = {
  'Wait for a rollout, and learn why if it fails': 'wait deploy/web --timeout 2m',
  'See which fields change': 'watch deploy web -o diff',
  'Apply a folder, and remove what was dropped from it': 'deploy shop -f k8s/',
  'The options of one command': 'wait --help',
};

/** Runs the command with these arguments, and returns its exit code. */
export async function run(args: readonly string[], { stdout, stderr, env, ...host }: Host): Promise<number> {
  const session = { ...host, out: new Output(stdout, env), err: new Output(stderr, env) };
  try {
    await program(session).parseAsync(withVerbFirst(args), { from: 'user' });
    // A reader that has seen enough takes nothing away from a subcommand that came to its end.
    if (exitCodeOf(session.signal.reason) !== EXIT.closedPipe) session.signal.throwIfAborted();
    return EXIT.success;
  } catch (thrown) {
    // Commander has already printed its help or its complaint.
    if (thrown instanceof CommanderError) return thrown.exitCode === 0 ? EXIT.success : EXIT.wrongCall;
    const cause: unknown = session.signal.aborted ? session.signal.reason : thrown;
    if (!(cause instanceof Interruption)) session.err.error(messageOf(cause));
    return exitCodeOf(cause);
  }
}

function program(session: Session): Command {
  const { version } = createRequire(import.meta.url)('kube-informers/package.json') as { version: string };
  const command = new Command('kube-informers')
    .description('Deploy, wait for and watch Kubernetes objects, generate their types, and run operations on them.')
    .version(version)
    .addHelpText('after', examples(EXAMPLES))
    .exitOverride()
    .showHelpAfterError('Add --help for the usage and examples.')
    .configureOutput({ writeOut: (text) => session.out.text(text), writeErr: (text) => session.err.text(text) });
  for (const add of SUBCOMMANDS) add(command, session);
  return command;
}
