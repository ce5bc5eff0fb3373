// The program under test, kept running as a kubelet would keep it, and what can be done to it.
import type { ServerResponse } from 'node:http';
import { exponentialBackoff, type Clock } from '../../base/time/index.js';
import type { TestRequest } from '../api/request.js';
import { delayAnswer } from '../listener.js';
import type { Process, ProcessEvents } from './process.js';

/** What a program needs of its run. */
interface ProgramHost extends Pick<ProcessEvents, 'onRequest' | 'onTimer'> {
  readonly clock: Clock;
  readonly newProcess: (events: ProcessEvents) => Process;
  /** Runs the scenario's `program` in a new process. */
  readonly main: (process: Process) => Promise<unknown>;
  /** Hears that it has thrown, and how often so far. It is started again all the same. */
  readonly onExit: (thrown: unknown, exits: number) => void;
}

const RESTART_MS = { first: 1_000, longest: 16_000 };

/** One program, through all its lives. */
export class Program {
  /** The failures that the library has reported, oldest first. */
  readonly errors: string[] = [];
  readonly #host: ProgramHost;
  readonly #watches = new Map<ServerResponse, TestRequest>();
  #process: Process | undefined;
  #lag: { readonly holds: (request: TestRequest) => boolean; readonly over: Promise<void> } | undefined;
  #exits = 0;
  #cancelRestart: (() => void) | undefined;

  constructor(host: ProgramHost) {
    this.#host = host;
  }

  /** Its open watches, oldest first. */
  get watches(): TestRequest[] {
    return [...this.#watches.values()];
  }

  start(): void {
    const { newProcess, main, onRequest, onTimer, onExit } = this.#host;
    const onThrow = (thrown: unknown): void => {
      if (this.#process !== process) return;
      this.crash();
      onExit(thrown, ++this.#exits);
    };
    const process = newProcess({
      onRequest: (request, response) => {
        if (request.verb === 'watch') {
          this.#watches.set(response, request);
          response.once('close', () => this.#watches.delete(response));
        }
        if (this.#lag?.holds(request)) delayAnswer(response, this.#lag.over);
        onRequest(request, response);
      },
      onTimer,
      onError: (message) => this.errors.push(message),
      onThrow,
    });
    this.#process = process;
    main(process).catch(onThrow);
  }

  /** Crashes it, and leaves it down. */
  stop(): void {
    this.#cancelRestart?.();
    this.#process?.freeze();
    this.#process = undefined;
  }

  /** Crashes it, and starts it again a moment later. */
  crash(): void {
    this.stop();
    const delayMs = exponentialBackoff(this.#exits + 1, RESTART_MS.first, RESTART_MS.longest);
    this.#cancelRestart = this.#host.clock.after(delayMs, () => this.start());
  }

  /** Holds back the answers to some requests, open watches among them. Returns the function that lets them through. */
  lag(holds: (request: TestRequest) => boolean): () => void {
    let release!: () => void;
    const over = new Promise<void>((resolve) => (release = resolve));
    this.#lag = { holds, over };
    for (const [response, request] of this.#watches) if (holds(request)) delayAnswer(response, over);
    return release;
  }

  /** Ends its watches, as their timeout would. */
  endWatches(): void {
    for (const response of this.#watches.keys()) response.end();
  }
}
