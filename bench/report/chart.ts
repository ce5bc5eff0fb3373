import { LIBRARY } from '../contenders.js';
import { format, METRICS, summarize, type Metric, type Result } from '../results.js';

const MARGIN = 16;
const NAMES_WIDTH = 160;
const PANEL_WIDTH = 118;
/** Leaves room for the figure after the longest bar. */
const BAR_WIDTH = 68;
const ROW_HEIGHT = 26;
const FIRST_ROW = 80;

const text = (x: number, y: number, content: string, isBold = false) =>
  `<text x="${x}" y="${y}"${isBold ? ' font-weight="bold"' : ''}>${content}</text>`;

/** A result's medians as an SVG bar chart, with a panel for each metric. Its own background suits any page. */
export function toChart({ title, metrics, samples }: Result): string {
  const rows = [...samples.keys()];
  const yOf = (row: string) => FIRST_ROW + rows.indexOf(row) * ROW_HEIGHT;
  const isOurs = (row: string) => row === LIBRARY;

  function panel(metric: Metric, column: number): string[] {
    const x = MARGIN + NAMES_WIDTH + column * PANEL_WIDTH;
    const medians = rows.map((row) => summarize(samples, [row, metric])?.median);
    const longest = Math.max(...medians.map((median) => median ?? 0)) || 1;
    const bars = rows.flatMap((row, index) => {
      const median = medians[index];
      if (median === undefined) return [];
      const width = Math.max(1, Math.round((BAR_WIDTH * median) / longest));
      return [
        `<rect x="${x}" y="${yOf(row) - 13}" width="${width}" height="17" fill="${isOurs(row) ? '#326ce5' : '#aab2bd'}"/>`,
        text(x + width + 5, yOf(row), format(median), isOurs(row)),
      ];
    });
    return [text(x, FIRST_ROW - 24, METRICS[metric]), ...bars];
  }

  const width = 2 * MARGIN + NAMES_WIDTH + metrics.length * PANEL_WIDTH;
  const height = FIRST_ROW + rows.length * ROW_HEIGHT;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" rx="6" fill="#fff"/>`,
    text(MARGIN, 26, `${title}. Less is better.`, true),
    ...rows.map((row) => text(MARGIN, yOf(row), row, isOurs(row))),
    ...metrics.flatMap(panel),
    '</svg>\n',
  ].join('\n');
}
