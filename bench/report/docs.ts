import { format, judge, METRICS, summarize, type Cell, type Result } from '../results.js';

/**
 * docs/performance.md with a result's medians in it. A scenario either has a table of its own, after a comment with its
 * name, or one row, which is found by the name in its first cell and gets the ratios in its second.
 */
export function withResult(page: string, scenario: string, result: Result): string {
  const { metrics, samples } = result;
  const ownTable = new RegExp(`(?<=<!-- bench: ${scenario} -->\\n\\n)(\\|.*\\n)+`);
  if (!ownTable.test(page)) return withRow(page, scenario, ([work]) => [work!, ratiosOf(result)]);
  const medianOf = (cell: Cell) => {
    const median = summarize(samples, cell)?.median;
    return median === undefined ? '' : format(median);
  };
  const headings = ['', ...metrics.map((metric) => METRICS[metric])];
  const rows = [...samples.keys()].map((row) => [`\`${row}\``, ...metrics.map((metric) => medianOf([row, metric]))]);
  const lines = [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`);
  return page.replace(ownTable, lines.join(''));
}

function ratiosOf({ samples, targets }: Result): string {
  const figures = targets.flatMap((target) => {
    const value = judge(samples, target)?.value;
    if (value === undefined) return [];
    const { cell, over } = target;
    const name = (metric: keyof typeof METRICS) => METRICS[metric].replace(/ (s|ms|µs|MB)\b/, '');
    const base = over && over[1] !== cell[1] ? ` ${name(over[1]).toLowerCase()}` : '';
    return `${name(cell[1])} ${Number(value.toPrecision(2))}${over ? '×' : ''}${base}`;
  });
  return figures.join('; ');
}

function withRow(page: string, name: string, cellsFrom: (cells: string[]) => string[]): string {
  const lines = page.split('\n');
  const index = lines.findIndex((line) => line.startsWith(`| \`${name}\` |`));
  if (index < 0) throw new Error(`docs/performance.md has no row for ${name}`);
  const [, first, ...cells] = lines[index]!.split('|').map((cell) => cell.trim());
  return lines.with(index, `| ${[first, ...cellsFrom(cells)].join(' | ')} |`).join('\n');
}
