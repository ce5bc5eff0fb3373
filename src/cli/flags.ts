import { InvalidArgumentError, type Command } from 'commander';
import type { Cluster } from '../cluster/index.js';
import type { Session } from './session.js';

/** The flags that say which cluster to talk to. */
export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** Gives a subcommand the {@link ConnectionFlags}. */
export function addConnectionFlags(command: Command): Command {
  return command
    .option('--kubeconfig <path>', 'the kubeconfig file (default: what kubectl would use)', nonEmpty)
    .option('--context <name>', 'the context in it (default: the current one)', nonEmpty);
}

/** kubectl takes these flags before the verb too, which is where an alias puts them. */
export function withVerbFirst(args: readonly string[]): string[] {
  let verb = 0;
  while (/^(-n|--(namespace|context|kubeconfig)(=|$))/.test(args[verb] ?? '')) {
    verb += /^(-n|--\w+)$/.test(args[verb] ?? '') ? 2 : 1;
  }
  return [...args.slice(verb), ...args.slice(0, verb)];
}

/** Connects as the flags say. The caller closes the cluster, with `await using`. */
export async function connectWith({ kubeconfig, context }: ConnectionFlags, { clock }: Session): Promise<Cluster> {
  const { connect } = await import('../cluster/index.js');
  return connect({ kubeConfig: kubeconfig, context, clock });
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

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ms|s|m|h)/gy;

/** Parses a duration as kubectl takes it (`90s`, `1.5m`, `1h30m`, `0`) into milliseconds. */
export function duration(text: string): number {
  if (text === '0') return 0;
  if (text === '' || text.replace(DURATION_PART, '') !== '') {
    throw new InvalidArgumentError('Give a duration with its unit, such as 90s, 5m or 1h30m.');
  }
  const parts = [...text.matchAll(DURATION_PART)];
  return parts.reduce((ms, [, amount, unit = '']) => ms + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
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
