import { format, judge, METRICS, summarize, type Result } from '../results.js';

/**
 * docs/performance.md with a result's medians in it. The sync has a row for each contender, and any other scenario has
 * one row, whose second cell gets its ratios. A row is found by the name in its first cell.
 */
export function withResult(page: string, scenario: string, result: Result): string {
  const { metrics, samples } = result;
  if (scenario !== 'sync') return withRow(page, scenario, ([work]) => [work!, ratiosOf(result)]);
  const medianOf = (cell: Parameters<typeof summarize>[1]) => {
    const median = summarize(samples, cell)?.median;
    return median === undefined ? '' : format(median);
  };
  return [...samples.keys()].reduce(
    (text, row) => withRow(text, row, () => metrics.map((metric) => medianOf([row, metric]))),
    page,
  );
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
