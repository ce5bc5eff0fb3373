import type { Cluster } from '../../cluster/index.js';
import { printable, shortened } from '../../readiness/index.js';
import type { Cause, EndedRun } from './cause.js';

const LONGEST_LINE = 1000;
/** The server cuts off the end, which matters most, so this is only a guard against a log without line breaks. */
const MOST_BYTES = 4 * 1024 * 1024;

/** Reads the end of a run's log. */
export function readLog(
  cluster: Cluster,
  namespace: string,
  { pod, container, isPrevious }: EndedRun,
  { lines, signal }: { readonly lines: number; readonly signal: AbortSignal },
): Promise<string> {
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}/log`;
  const query = { container, previous: isPrevious || undefined, tailLines: lines, limitBytes: MOST_BYTES };
  return cluster.request(path, { query, responseType: 'text', signal });
}

/** What a run last said, in a form that a terminal only shows. */
export function lastWords(
  { terminationMessage }: EndedRun,
  log: string | undefined,
  lines: number,
): Pick<Cause, 'terminationMessage' | 'log'> {
  return {
    ...(terminationMessage && { terminationMessage: escaped(terminationMessage.trimEnd()) }),
    ...(log && { log: log.trimEnd().split(/\r?\n/).slice(-lines).map(escaped) }),
  };
}

const escaped = (text: string): string => printable(shortened(text.replaceAll('\t', '  '), LONGEST_LINE));
