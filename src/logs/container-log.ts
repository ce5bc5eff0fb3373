import { KubeError } from '../base/errors/index.js';
import { oneLine } from '../base/formats/index.js';
import { Pods, type Pod } from '../objects/resources/index.js';
import type { LogLine } from './entries.js';
import { STAMP_BYTES, stampOf, type StampedLine } from './lines.js';
import { runsOf, type PodContainer, type Run } from './runs.js';
import type { LogSession } from './session.js';
import type { Tracked } from './track.js';

/** The parameters of a request for a log. */
interface LogQuery {
  readonly previous: boolean;
  readonly follow?: boolean;
  readonly sinceTime?: string | undefined;
  readonly tailLines?: number;
  readonly limitBytes?: number;
}

/** The error for what the kubelet wrote in place of lines. From its first quotation on, that may be the log's content. */
export function kubeletError(text: string): KubeError {
  return new KubeError('NOT_FOUND', `the node says: ${oneLine(text.replace(/".*/s, '…'))}`);
}

/** The log of one container of one pod: its runs, the requests for them, and the entries that are made of them. */
export class ContainerLog {
  readonly session: LogSession;
  readonly pod: Tracked<Pod>;
  readonly container: PodContainer;
  readonly label: string;
  /** The number of the first run that is not read to its end. */
  nextRun = 0;
  readonly #names: Pick<LogLine, 'namespace' | 'pod' | 'container'>;
  #isAtGap = false;

  constructor(session: LogSession, pod: Tracked<Pod>, container: PodContainer) {
    const { namespace = '', name } = pod.object.metadata;
    this.session = session;
    this.pod = pod;
    this.container = container;
    this.label = `container ${container.name} of pod ${namespace}/${name}`;
    this.#names = { namespace, pod: name, container: container.name };
  }

  /** As the pod's last status has them. */
  get runs(): Run[] {
    return runsOf(this.pod.object, this.container);
  }

  /** The oldest run that the node has, and that is not read to its end. */
  get unread(): Run | undefined {
    return this.runs.find(({ number }) => number >= this.nextRun);
  }

  /** Hands the body of an answer to `read`. A log may be silent for ever, so the client sets no deadline for that. */
  request<T>(query: LogQuery, signal: AbortSignal, read: (body: AsyncIterable<Buffer>) => Promise<T>): Promise<T> {
    const { namespace, pod: name, container } = this.#names;
    const request = {
      verb: 'get',
      target: { resource: Pods, namespace, name, subresource: 'log' },
      query: { container, timestamps: true, ...query },
      accept: 'application/json, */*',
      ...(query.follow && { silenceMs: Infinity }),
    } as const;
    return this.session.cluster.client.call(request, signal, (body) => {
      this.session.hasReadLog = true;
      return read(body);
    });
  }

  /** The time of the first line that such a request gives, if it gives any. */
  firstTime(query: LogQuery, signal = this.session.signal): Promise<bigint | undefined> {
    return this.request({ ...query, limitBytes: STAMP_BYTES }, signal, async (body) => {
      let text = '';
      for await (const chunk of body) if ((text += chunk.toString()).length > STAMP_BYTES) break;
      const stamp = stampOf(text);
      if (text && !stamp) throw kubeletError(text);
      return stamp?.at;
    });
  }

  /** Resolves when the reader has taken the lines. */
  deliver(lines: readonly StampedLine[]): Promise<void> {
    this.#isAtGap &&= lines.length === 0;
    return this.session.deliver(
      lines.map(({ time, text, isPartial }) => ({ type: 'line', ...this.#names, time, text, isPartial })),
    );
  }

  /** Reports a gap, unless the last entry was one. */
  async gap(why: string): Promise<void> {
    if (this.#isAtGap) return;
    this.#isAtGap = true;
    const message = `Lines of ${this.label} may be missing: ${why}`;
    await this.session.deliver([{ type: 'gap', ...this.#names, message }]);
  }
}
