// The logs that a test writes, served as a kubelet serves them: by what the pod's status says of the container.
import type { ServerResponse } from 'node:http';
import { checkArgument, checkOptions } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import type { Clock } from '../../base/time/index.js';
import { isName, isNamespace, Pods, type Pod } from '../../objects/resources/index.js';
import type { ContainerStatus } from '../../objects/resources/parts.js';
import { isTrue, numberIn, type TestRequest } from './request.js';
import { Failure, notFound, unimplemented } from './status.js';
import type { Storage } from './storage.js';

/** Which log of a pod is meant. */
export interface TestLogOptions {
  /** Default: `default`. */
  readonly namespace?: string | undefined;
  /** Default: the pod's first container. */
  readonly container?: string | undefined;
}

/** A line, or a part of one, with its time in nanoseconds. */
interface Piece {
  readonly at: bigint;
  readonly bytes: Buffer;
}

/** The log of one run: its newest file, and the streams that follow it. */
interface RunLog {
  pieces: Piece[];
  readonly followers: Set<(piece: Piece) => void>;
}

const RULES = { namespace: isNamespace, container: isName };
const isContent = {
  expected: 'text or bytes',
  test: (value: unknown) => typeof value === 'string' || value instanceof Uint8Array,
};

/** The logs of all pods. */
export class PodLogs {
  readonly #storage: Storage;
  readonly #clock: Clock;
  /** By the pod's uid, and then by container and restart count. */
  readonly #logs = new Map<string | undefined, Map<string, RunLog>>();
  #lastAt = 0n;

  constructor(storage: Storage, clock: Clock) {
    this.#storage = storage;
    this.#clock = clock;
    storage.subscribe(({ before, after }) => after ?? this.#logs.delete(before?.metadata.uid));
  }

  write(pod: string, content: string | Uint8Array, options: TestLogOptions): void {
    checkArgument('content', content, isContent);
    const log = this.#current(pod, options);
    for (const line of Buffer.from(content)
      .toString('latin1')
      .match(/[^\n]*\n|[^\n]+/g) ?? []) {
      // A manual clock stands still, but a node's never does.
      const now = BigInt(this.#clock.date().getTime()) * 1_000_000n;
      const piece = {
        at: (this.#lastAt = now > this.#lastAt ? now : this.#lastAt + 1n),
        bytes: Buffer.from(line, 'latin1'),
      };
      log.pieces.push(piece);
      for (const send of log.followers) send(piece);
    }
  }

  rotate(pod: string, options: TestLogOptions): void {
    this.#current(pod, options).pieces = [];
  }

  /** Answers a request for `pods/log`. */
  serve({ namespace, name = '', query }: TestRequest, response: ServerResponse): void {
    const find = (): Pod | undefined => this.#storage.get(Pods, { namespace, name }) as Pod | undefined;
    const pod = find();
    if (!pod) throw notFound(Pods, name);
    const container = containerIn(pod, query.container, (problem) => new Failure(400, problem));
    const run = runToServe(pod, container, isTrue(query.previous));
    const log = this.#logOf(pod, container, run);
    if (query.sinceSeconds) throw unimplemented('sinceSeconds');
    const since = query.sinceTime ? Math.floor(Date.parse(query.sinceTime) / 1000) : 0;
    if (Number.isNaN(since)) throw new Failure(400, 'sinceTime must be a time in RFC 3339');
    const skipped = query.tailLines ? Math.max(0, log.pieces.length - numberIn(query, 'tailLines')) : 0;
    let room = numberIn(query, 'limitBytes') || Infinity;

    const end = (): void => {
      log.followers.delete(send);
      unsubscribe();
      response.end();
    };
    let isNewLine = true;
    const send = ({ at, bytes }: Piece): void => {
      const stamp = isNewLine && isTrue(query.timestamps) ? `${timestamp(at)} ` : '';
      isNewLine = bytes.at(-1) === 0x0a;
      if (room <= 0 || at < BigInt(since) * 1_000_000_000n) return;
      const sent = Buffer.concat([Buffer.from(stamp), bytes]).subarray(0, room);
      response.write(sent);
      if ((room -= sent.length) <= 0) end();
    };
    const isRunning = (now = find()): boolean => {
      const status = now && now.metadata.uid === pod.metadata.uid ? statusOf(now, container) : undefined;
      return status?.state?.running !== undefined && status.restartCount === run;
    };
    const unsubscribe = this.#storage.subscribe(() => isRunning() || end());
    response.once('close', end).writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
    log.followers.add(send);
    log.pieces.slice(skipped).forEach(send);
    if (!isTrue(query.follow) || !isRunning()) end();
  }

  #current(name: string, options: TestLogOptions): RunLog {
    checkArgument('pod', name, isName);
    checkOptions(options, RULES);
    const { namespace = 'default' } = options;
    const pod = this.#storage.get(Pods, { namespace, name }) as Pod | undefined;
    if (!pod) throw new KubeError('NOT_FOUND', `There is no pod ${namespace}/${name}`);
    const wanted = options.container ?? pod.spec?.containers[0]?.name;
    const container = containerIn(pod, wanted, (problem) => new KubeError('INVALID_ARGUMENT', problem));
    return this.#logOf(pod, container, statusOf(pod, container)?.restartCount ?? 0);
  }

  #logOf({ metadata: { uid } }: Pod, container: string, run: number): RunLog {
    const ofPod = this.#logs.get(uid) ?? new Map<string, RunLog>();
    const log = ofPod.get(`${container}/${run}`) ?? { pieces: [], followers: new Set() };
    this.#logs.set(uid, ofPod.set(`${container}/${run}`, log));
    return log;
  }
}

function containerIn({ spec, metadata }: Pod, name: string | undefined, refusal: (problem: string) => Error): string {
  const { containers = [], initContainers = [], ephemeralContainers = [] } = spec ?? {};
  const wanted = name ?? (containers.length === 1 ? containers[0]?.name : undefined);
  if (wanted === undefined) throw refusal(`a container name must be specified for pod ${metadata.name}`);
  if ([...containers, ...initContainers, ...ephemeralContainers].some((one) => one.name === wanted)) return wanted;
  throw refusal(`container ${wanted} is not valid for pod ${metadata.name}`);
}

function statusOf({ status }: Pod, container: string): ContainerStatus | undefined {
  const all = [status?.containerStatuses, status?.initContainerStatuses, status?.ephemeralContainerStatuses];
  return all.flat().find((one) => one?.name === container);
}

/** The restart count of the run whose log is meant. While a container waits to restart, both requests mean its last run. */
function runToServe(pod: Pod, container: string, isPrevious: boolean): number {
  const { state, lastState, restartCount = 0 } = statusOf(pod, container) ?? {};
  const hasCurrent = Boolean(state?.running ?? state?.terminated);
  if (hasCurrent && !isPrevious) return restartCount;
  if (lastState?.terminated) return hasCurrent ? restartCount - 1 : restartCount;
  const which = `container "${container}" in pod "${pod.metadata.name}"`;
  throw new Failure(400, isPrevious ? `previous terminated ${which} not found` : `${which} is waiting to start`);
}

function timestamp(at: bigint): string {
  const fraction = String(at % 1_000_000_000n).padStart(9, '0');
  return new Date(Number(at / 1_000_000n)).toISOString().replace(/\d+Z$/, `${fraction}Z`);
}
