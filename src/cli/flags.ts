import { InvalidArgumentError, type Command } from 'commander';
import type { Cluster } from '../client/cluster/index.js';
import { wrongCall } from './exit.js';
import type { Session } from './session.js';

/** The flags that say which cluster to talk to, and as whom. */
export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly as?: string;
  readonly asGroup?: readonly string[];
  readonly asUid?: string;
}

/** Gives a subcommand the {@link ConnectionFlags}. */
export function addConnectionFlags(command: Command): Command {
  return command
    .option('--kubeconfig <path>', 'the kubeconfig file (default: what kubectl would use)', nonEmpty)
    .option('--context <name>', 'the context in it (default: the current one)', nonEmpty)
    .option('--as <user>', 'act as this user or service account', nonEmpty)
    .option('--as-group <group>', 'and as a member of this group (may be repeated)', repeated)
    .option('--as-uid <uid>', 'and with this uid', nonEmpty);
}

/** The flag that limits how long the server may take to answer. */
export interface RequestTimeoutFlag {
  /** In milliseconds. */
  readonly requestTimeout?: number;
}

/** Gives a subcommand the {@link RequestTimeoutFlag}. kubectl takes a bare number for seconds here. */
export function addRequestTimeoutFlag(command: Command): Command {
  return command.option(
    '--request-timeout <duration>',
    'fail if the server is silent for so long before the objects are read',
    (text) => Math.max(0, duration(/^\d+$/.test(text) ? `${text}s` : text)),
  );
}

/** Gives a subcommand `--rules`. */
export function addRulesFlag(command: Command): Command {
  return command.option(
    '--rules <file>',
    'a module whose default export is an array of your own readiness rules',
    nonEmpty,
  );
}

const GLOBAL_FLAG = /^(-n|--(namespace|context|kubeconfig|as|as-group|as-uid|request-timeout)(=|$))/;

/** kubectl takes these flags before the verb too, which is where an alias puts them. */
export function withVerbFirst(args: readonly string[]): string[] {
  let verb = 0;
  while (GLOBAL_FLAG.test(args[verb] ?? '')) {
    verb += /^(-n|--[\w-]+)$/.test(args[verb] ?? '') ? 2 : 1;
  }
  return [...args.slice(verb), ...args.slice(0, verb)];
}

/** Connects as the flags say. The caller closes the cluster, with `await using`. */
export async function connectWith(flags: ConnectionFlags, { clock }: Session): Promise<Cluster> {
  const { kubeconfig, context, as: user, asGroup: groups, asUid: uid } = flags;
  if (user === undefined && (groups ?? uid)) throw wrongCall('--as-group and --as-uid need --as');
  const { connect } = await import('../client/cluster/index.js');
  const cluster = await connect({ kubeConfig: kubeconfig, context, clock });
  if (user === undefined) return cluster;
  const impersonating = cluster.as(user, { groups, uid });
  // The connections are the first cluster's, and the caller knows only the second.
  impersonating.signal.addEventListener('abort', () => void cluster.close());
  return impersonating;
}

/** Parses a flag that must have a value. An unset shell variable must not come to mean "the default" or "all". */
export function nonEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It is empty.');
  return value;
}

/** Parses a flag that may be given several times. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, nonEmpty(value)];
}

const UNIT_MS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 0.001,
  µs: 0.001,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** Parses a duration as kubectl takes it (`90s`, `1.5m`, `1h30m`, `0`, `-1s`) into milliseconds. */
export function duration(signed: string): number {
  const text = signed.replace(/^[-+]/, '');
  if (text === '0') return 0;
  if (text === '' || text.replace(DURATION_PART, '') !== '') {
    throw new InvalidArgumentError('Give a duration with its unit, such as 90s, 5m or 1h30m.');
  }
  const parts = [...text.matchAll(DURATION_PART)];
  const ms = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  return signed.startsWith('-') ? 0 - ms : ms;
}

/** The end of a subcommand's help. Each example is what it does, and the arguments that do it. */
export function examples(calls: Readonly<Record<string, string>>): string {
  const entries = Object.entries(calls).map(([purpose, call]) => `  # ${purpose}\n  kube-informers ${call}`);
  return `\nExamples:\n${entries.join('\n\n')}`;
}

/** The flags that say which objects of a kind are meant. */
export interface SelectionFlags {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly selector?: string;
  readonly fieldSelector?: string;
}

/** Gives a subcommand the {@link SelectionFlags}. */
export function addSelectionFlags(command: Command): Command {
  return command
    .option('-n, --namespace <name>', "the namespace (default: the context's)", shortValue)
    .option('-A, --all-namespaces', 'look in every namespace')
    .option('-l, --selector <labels>', 'a label selector, such as app=web,tier!=cache', shortValue)
    .option('--field-selector <fields>', 'a field selector, such as status.phase=Running', nonEmpty);
}

/** Gives a subcommand `-o`. The first format is the default. */
export function addOutputFlag(command: Command, formats: readonly [string, ...string[]]): Command {
  return command.option(
    '-o, --output <format>',
    `one of ${formats.join(', ')}`,
    (text) => {
      if (!formats.includes(shortValue(text))) throw new InvalidArgumentError(`Choose one of ${formats.join(', ')}.`);
      return shortValue(text);
    },
    formats[0],
  );
}

/** Parses the value of a flag with a short form. kubectl reads `-n=shop` as `-n shop`. */
export function shortValue(value: string): string {
  return nonEmpty(value.replace(/^=/, ''));
}
