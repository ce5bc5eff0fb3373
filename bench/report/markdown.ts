import { format, judge, METRICS, summarize, type Cell, type Result, type Target } from '../results.js';

/** A result as a heading, a table of its figures and a table of its targets. The columns line up in a terminal too. */
export function toMarkdown({ title, metrics, samples, targets }: Result): string {
  function figure(cell: Cell): string {
    const summary = summarize(samples, cell);
    if (!summary) return '';
    const [median, least, most] = [summary.median, summary.least, summary.most].map(format);
    return least === most ? median! : `${median} (${least}–${most})`;
  }

  function verdict(target: Target): string[][] {
    const judged = judge(samples, target);
    if (!judged) return [];
    const { cell, over, bound } = target;
    const times = over ? '×' : '';
    const base = over && (over[0] === cell[0] ? `its own ${METRICS[over[1]]}` : over[0]);
    const value = Number(judged.value.toPrecision(3)) + times;
    return [
      [cell[0], METRICS[cell[1]], base ?? '', value, bound.join(' ') + times, judged.isMet ? 'met' : '**missed**'],
    ];
  }

  const figures = [...samples.keys()].map((row) => [row, ...metrics.map((metric) => figure([row, metric]))]);
  const tables = [
    table(['', ...metrics.map((metric) => METRICS[metric])], figures),
    table(['', 'Figure', 'Against', 'Measured', 'Target', ''], targets.flatMap(verdict)),
  ];
  return [`### ${title}`, ...tables.filter(Boolean)].join('\n\n');
}

/** A table, or nothing if it has no rows. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const widths = headings.map((heading, column) =>
    Math.max(3, heading.length, ...rows.map((row) => row[column]!.length)),
  );
  const line = (cells: readonly string[]) =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`;
  return [headings, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
