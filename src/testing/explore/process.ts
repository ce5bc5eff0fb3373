// One life of the program, or the user who takes the steps: a port, a cluster and timers that can all die at once.
import { AsyncResource } from 'node:async_hooks';
import type { ServerResponse } from 'node:http';
import { Scope } from '../../base/cancellation/index.js';
import { callSafely } from '../../base/errors/index.js';
import type { Clock } from '../../base/time/index.js';
import { connect, type Cluster } from '../../client/cluster/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import { handle, type Backend } from '../api/handler.js';
import type { TestRequest } from '../api/request.js';
import { holdTime } from '../clock/settle.js';
import { embeddedEntrance, kubeConfigText } from '../kubeconfig.js';
import { Listener } from '../listener.js';
import { onClock, type Timeline } from './virtual-time.js';

/** What a run hears of a process. */
export interface ProcessEvents {
  /** Called just before a request is served. It may throw a `Failure`. A create has its object's `name`. */
  readonly onRequest: (request: TestRequest, response: ServerResponse) => void;
  /** Called for each of its timers, `setImmediate` among them. */
  readonly onTimer?: () => void;
  /** Hears the failures that the library reports, such as that of a reconcile. */
  readonly onError?: (message: string) => void;
  /** Hears what would end a real process: a throw in a timer, or a rejection that nobody handles. */
  readonly onThrow: (thrown: unknown) => void;
}

/** What all the processes of a run share. */
interface Surroundings extends Pick<Timeline, 'onChildProcess'> {
  readonly backend: Backend;
  /** The time of day. */
  readonly date: () => Date;
}

const ignore = (): void => undefined;

/** Stands for a process. Nothing of it outlives `close()`. */
export class Process {
  readonly #name: string;
  readonly #listener: Listener;
  readonly #timeline: Timeline;
  readonly #events: ProcessEvents;
  readonly #scope = new Scope();
  #cluster: Promise<Cluster> | undefined;
  #isFrozen = false;

  /** `name` is its field manager. */
  constructor(name: string, { backend, date, onChildProcess }: Surroundings, events: ProcessEvents) {
    this.#name = name;
    this.#events = events;
    this.#listener = new Listener((incoming, response) => {
      const admit = (request: TestRequest, _headers: unknown, body: string): void => {
        // A request that had arrived before the freeze is dropped too.
        if (this.#isFrozen) throw new Error('the process has crashed');
        const created = request.verb === 'create' ? (JSON.parse(body) as Partial<KubeObject>) : undefined;
        events.onRequest({ ...request, name: request.name ?? created?.metadata?.name }, response);
      };
      void handle(backend, { admit }, incoming, response);
    });
    const clock: Clock = {
      now: () => backend.clock.now(),
      date,
      after: (ms, callback) => {
        const context = new AsyncResource('ManualTimer');
        return backend.clock.after(ms, () => {
          if (this.#isFrozen) return;
          events.onTimer?.();
          callSafely(() => context.runInAsyncScope(callback), events.onThrow);
        });
      },
    };
    const admitTurn = (): boolean => {
      if (!this.#isFrozen) events.onTimer?.();
      return !this.#isFrozen || this.#scope.signal.aborted;
    };
    this.#timeline = { clock, scope: this.#scope, admitTurn, onThrow: events.onThrow, onChildProcess };
  }

  /** Calls `work` as code of this process. */
  async run<T>(work: (context: { cluster: Cluster; signal: AbortSignal }) => T): Promise<Awaited<T>> {
    const cluster = await (this.#cluster ??= this.#connect());
    return await onClock(this.#timeline, () => work({ cluster, signal: this.#scope.signal }));
  }

  /**
   * Crashes it: no timer fires, and no byte passes, ever again. To abort its signal instead would run its `catch` and
   * `finally` blocks, which a crash does not.
   */
  freeze(): void {
    this.#isFrozen = true;
    this.#listener.goSilent();
  }

  async close(): Promise<void> {
    this.freeze();
    const cluster = await this.#cluster;
    this.#scope.abort();
    await Promise.all([cluster?.close(), this.#listener.close()]);
  }

  async #connect(): Promise<Cluster> {
    const error = (fields: object, message: string): void => {
      if ('code' in fields) this.#events.onError?.(message);
    };
    const entrance = embeddedEntrance(await this.#listener.listen());
    // connect() imports its parser, and under a loader such as tsx that takes a call to another thread each time.
    const release = holdTime();
    return connect({
      kubeConfigText: kubeConfigText({ test: entrance }),
      clock: this.#timeline.clock,
      fieldManager: this.#name,
      random: () => 0,
      logger: { debug: ignore, info: ignore, warn: ignore, error },
    }).finally(release);
  }
}
