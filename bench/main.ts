import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir, totalmem, type } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import { createServerCertificate } from '../test/support/certificates.js';
import { Workspace } from '../test/support/workspace.js';
import { buildField, CONTENDERS, type Contender } from './contenders.js';
import { toChart } from './report/chart.js';
import { withResult } from './report/docs.js';
import { toMarkdown } from './report/markdown.js';
import type { Setup } from './race.js';
import { SCENARIOS } from './scenarios.js';
import { findRealServer, type RealServer } from './servers/real.js';

const SIZES = { small: { pods: 1000, rounds: 2 }, full: { pods: 20_000, rounds: 3 } };
const DOCS = fileURLToPath(new URL('../docs', import.meta.url));
const NAMES = [...(Object.keys(SCENARIOS) as (keyof typeof SCENARIOS)[]), 'controller' as const];

interface Options {
  readonly full?: boolean;
  readonly pods?: number;
  readonly rounds?: number;
  readonly scenarios: typeof NAMES;
  readonly contenders: Contender[];
  readonly markdown?: string;
  readonly chart?: string;
  readonly docs?: boolean;
  readonly profile?: string;
}

const upTo = (limit: number) => (text: string) => {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= limit) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${limit}.`);
};

const program = new Command('npm run bench --')
  .description('Measures the library against other clients, each in a process of its own.')
  .option('--full', `the size that the targets are for: ${SIZES.full.pods} pods and ${SIZES.full.rounds} rounds`)
  .option(
    '--pods <number>',
    `how many pods, which sets the other sizes too (default: ${SIZES.small.pods})`,
    upTo(50_000),
  )
  .option('--rounds <number>', `how often to run each contender (default: ${SIZES.small.rounds})`, upTo(100))
  .addOption(
    new Option('--scenarios <names...>', 'what to measure')
      .choices(NAMES)
      .default(NAMES, 'all; controller only with --full'),
  )
  .addOption(new Option('--contenders <names...>', 'whom to measure').choices(CONTENDERS).default(CONTENDERS, 'all'))
  .option('--markdown <file>', 'also write the tables to this file')
  .option('--chart <file>', 'write an SVG chart of the sync scenario')
  .option('--docs', 'with --full, write the figures to docs/performance.md and its chart')
  .option('--profile <folder>', "write CPU profiles of the library's processes, which slows them")
  .addHelpText('after', '\nETCD names an etcd of 3.5 or later, if none is on PATH. client-go runs if go is on PATH.')
  .parse();
const options = program.opts<Options>();
if (options.chart && !options.scenarios.includes('sync')) program.error('error: --chart needs the sync scenario');
if (options.docs && (!options.full || options.pods)) program.error('error: --docs needs --full, and no --pods');

function save(file: string, content: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}

function updatePage(update: (page: string) => string): void {
  const file = join(DOCS, 'performance.md');
  save(file, update(readFileSync(file, 'utf8')));
}

const sections: string[] = [];
/** Each section is saved as it comes, so that a later failure does not lose it. */
function publish(section: string): void {
  console.log(`${section}\n`);
  sections.push(section);
  if (options.markdown) save(options.markdown, `${sections.join('\n\n')}\n`);
}

async function compare(scenarios: (keyof typeof SCENARIOS)[]): Promise<void> {
  const size = SIZES[options.full ? 'full' : 'small'];
  const { pods = size.pods, rounds = size.rounds } = options;
  await using workspace = new Workspace(join(tmpdir(), 'kube-informers-bench-'));
  const field = await buildField(workspace.dir, options.contenders, options.profile);
  let realServer: RealServer | undefined;
  const setup: Setup = {
    field,
    pods,
    rounds,
    tls: await createServerCertificate(workspace.dir),
    realServer: async () => (realServer ??= await findRealServer()),
  };

  for (const name of scenarios) {
    const result = await SCENARIOS[name](setup);
    if (result.samples.size === 0) continue;
    publish(toMarkdown(result));
    if (name === 'sync' && options.chart) save(options.chart, toChart(result));
    if (!options.docs) continue;
    updatePage((page) => withResult(page, name, result));
    if (name === 'sync') save(join(DOCS, 'images/performance.svg'), toChart(result));
  }

  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}`;
  const conditions = `${[machine, realServer?.description ?? [], field.versions].flat().join('; ')}.`;
  if (options.docs && scenarios.includes('sync'))
    updatePage((page) => page.replace(/^Measured on .*/m, `Measured on ${conditions}`));
  const notes = [
    `Medians of ${rounds} interleaved ${rounds === 1 ? 'round' : 'rounds'}, with the least and the most. Every contender's outcome was checked against the server.`,
    conditions,
    pods === SIZES.full.pods ? [] : 'The targets are for `--full`: at a smaller size, fixed costs weigh more.',
  ];
  publish(notes.flat().join('\n'));
}

try {
  const comparisons = options.scenarios.filter((name) => name !== 'controller');
  if (comparisons.length > 0) await compare(comparisons);
  // It runs in this process, on the library's source, and prints its own figures. It has no small size.
  const isWorthTheWait = options.full || program.getOptionValueSource('scenarios') !== 'default';
  if (options.scenarios.includes('controller') && isWorthTheWait)
    await (await import('./controller.js')).benchController();
} catch (error) {
  program.error(`error: ${(error as Error).message}`);
}
