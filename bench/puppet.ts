import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { KubeObject } from 'kube-informers';
import type { Contender, PuppetCommand } from './contenders.js';
import type { Truth } from './data/truth.js';
import type { Sample } from './results.js';
import { cpuSeconds, megabytesRead } from './servers/usage.js';

/** Only ends a run that is broken. */
const LIFETIME_MS = 15 * 60_000;

/** What a stretch of work cost. client-go has no event loop to stall, and does not count events. */
export interface Cost {
  readonly wall: number;
  readonly cpu: number;
  readonly rss: number;
  readonly stall: number;
  readonly events: number;
}

/** What an operator is to do. */
export interface Job {
  readonly namespace: string;
  readonly sites: number;
  readonly workers: number;
  /** How long CPU time goes on being counted after the last site is done. */
  readonly settleMs: number;
}

/** A contender's informer or operator in a process of its own. contenders/puppet.mjs is the other end. */
export class Puppet implements AsyncDisposable {
  readonly #contender: Contender;
  readonly #child;
  readonly #closed: Promise<unknown>;
  readonly #answers: AsyncIterator<string>;

  constructor({ contender, commandLine: [program, ...args] }: PuppetCommand, kubeConfig: string) {
    this.#contender = contender;
    this.#child = spawn(program, args, {
      env: environment(kubeConfig),
      stdio: ['pipe', 'pipe', 'inherit'],
      timeout: LIFETIME_MS,
    });
    this.#closed = once(this.#child, 'close');
    // If it has died, the missing answer says so.
    this.#child.stdin.on('error', () => {});
    this.#answers = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  /** Starts the informer, and measures until it has synced. `serverPids` are the processes that serve it. */
  async sync(listeners = 1, serverPids: readonly number[] = []): Promise<Cost & Sample & { retained: number }> {
    // Once it answers, it has loaded its code.
    await this.retained();
    const [readBefore, serverBefore] = [megabytesRead(this.#child.pid!), cpuSeconds(serverPids)];
    const cost = await this.#ask<Cost>('sync', listeners);
    const outside = {
      wire: megabytesRead(this.#child.pid!) - readBefore,
      serverCpu: cpuSeconds(serverPids) - serverBefore,
    };
    return { ...cost, ...outside, retained: await this.retained() };
  }

  /** Starts the operator, and measures until each site has been reconciled and has its status. */
  operate(job: Job): Promise<Cost> {
    return this.#ask('operate', job);
  }

  /** Measures from the start of `cause` until the informer tells of `version`. */
  async measure(version: number, cause: () => Promise<void>): Promise<Cost> {
    await this.#ask('begin', String(version));
    const [cost] = await Promise.all([this.#ask<Cost>('end'), cause()]);
    return cost;
  }

  /** Resolves when it has dealt with all that it was sent. */
  idle(): Promise<void> {
    return this.#ask('idle');
  }

  /** The megabytes that survive a collection, beyond those that did before the informer started. */
  retained(): Promise<number> {
    return this.#ask('retained');
  }

  /** Throws unless its cache holds what the server does. */
  async check(truth: Truth): Promise<void> {
    truth.check(this.#contender, (await this.#ask<KubeObject[] | null>('objects', truth.wholeBelow)) ?? []);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#child.stdin.end();
    await this.#closed;
  }

  async #ask<Answer>(command: string, argument?: unknown): Promise<Answer> {
    this.#child.stdin.write(`${JSON.stringify({ command, argument })}\n`);
    const { done, value } = await this.#answers.next();
    if (done) throw new Error(`${this.#contender} ended before it answered "${command}"`);
    return JSON.parse(value);
  }
}

/** A contender's whole environment, so that no proxy, runtime flag or other cluster reaches it. */
export const environment = (kubeConfig: string) => ({ KUBECONFIG: kubeConfig });
