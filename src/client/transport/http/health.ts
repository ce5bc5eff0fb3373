// A kube-apiserver that has lost its etcd looks well. It answers PINGs, accepts watches, sends bookmarks and ends each
// watch on time, all from a cache that no longer changes. Only a read from etcd shows it, and `/livez` makes one for any
// user. Each connection is asked for itself, because behind a load balancer each may lead to another server.
import { abortable, Scope } from '../../../base/cancellation/index.js';
import { KubeError } from '../../../base/errors/index.js';
import { Watchdog, type Clock } from '../../../base/time/index.js';
import type { Connection, HttpRequest, HttpResponse } from './connection.js';

/** An answer serves all the watches on its connection for this long. */
const ANSWER_HOLDS_MS = 20_000;
/** The server gives etcd 2 s. */
const ANSWER_WITHIN_MS = 4_000;
/**
 * While one client waits those 2 s, the server gives others its previous result, however old. So a pass that follows
 * a long pause is confirmed a moment later.
 */
const CONFIRM = { afterPauseMs: 23_000, delayMs: 2_500 };
/** For this long after a failed check, a connection must pass one before it carries a watch. */
const DOUBT_MS = 300_000;
/** A server that ends watches sooner than this is in trouble, and is spared the question. */
const SHORT_WATCH_MS = 2_000;
/** The list of checks is a few kilobytes. What is longer is some proxy's page. */
const LONGEST_ANSWER = 64 * 1024;

/** `passed` is any answer that does not blame the main etcd: a proxy may well refuse the path. */
type Verdict = 'passed' | 'failed' | 'unanswered';
type Send = (request: HttpRequest, scope: Scope) => Promise<HttpResponse>;

const lostEtcd = (): KubeError => new KubeError('STALLED', 'the server cannot reach its etcd, says /livez');

/** Asks the server behind each connection whether it still has its etcd, and ends the watches on one that has not. */
export class HealthChecks {
  readonly #path: string;
  readonly #clock: Clock;
  readonly #latest = new WeakMap<Connection, { readonly at: number; readonly verdict: Promise<Verdict> }>();
  readonly #passedAt = new WeakMap<Connection, number>();
  readonly #watches = new Map<Scope, Connection>();
  readonly #unconfirmed = new Set<Connection>();
  #failedAt = -Infinity;
  #areBlind = false;

  constructor(server: URL, clock: Clock) {
    this.#path = `${server.pathname.replace(/\/$/, '')}/livez`;
    this.#clock = clock;
  }

  /** Whether the last check said nothing of etcd, as when a proxy refuses, swallows or answers it. */
  get areBlind(): boolean {
    return this.#areBlind;
  }

  /** Whether `connection` might lead to the server that failed a check a short while ago. */
  isInDoubt(connection: Connection): boolean {
    const hasPassedSince = (this.#passedAt.get(connection) ?? -Infinity) >= this.#failedAt;
    return !hasPassedSince && this.#clock.now() - this.#failedAt < DOUBT_MS;
  }

  /** Throws unless a connection that is in doubt passes a check. */
  async clear(connection: Connection, watch: HttpRequest, signal: AbortSignal): Promise<undefined> {
    const verdict = await this.#check(connection, watch, signal, (...request) => connection.send(...request));
    if (verdict === 'passed') return;
    connection.retire();
    throw verdict === 'failed' ? lostEtcd() : new KubeError('CONNECTION', 'the server did not answer /livez');
  }

  /**
   * Sends a watch, whose end counts as clean only if the server has its etcd. Watches are short, so that is often
   * enough, and the check takes the place on the connection that the watch has just left.
   */
  async watch(connection: Connection, watch: HttpRequest, signal: AbortSignal, sendOnAny: Send): Promise<HttpResponse> {
    const scope = new Scope(signal);
    this.#watches.set(scope, connection);
    scope.defer(() => this.#watches.delete(scope));
    const explain = (error: unknown): never => {
      using _ended = scope;
      scope.signal.throwIfAborted();
      throw error;
    };
    // Neither waits for the answer, which a proxy may hold back until the watch ends.
    const sentAt = this.#clock.now();
    this.#confirmSoon(watch, scope, sendOnAny);
    const response = await connection.send(watch, scope).catch(explain);
    // Some proxies close the connection after each response.
    const send: Send = (...request) => connection.send(...request).catch(() => sendOnAny(...request));
    const checkAtEnd = async (): Promise<unknown> =>
      this.#clock.now() - sentAt >= SHORT_WATCH_MS && this.#check(connection, watch, scope.signal, send);

    async function* body(): AsyncGenerator<Buffer> {
      try {
        yield* response.body;
        // The end was a sign of life, and the time of the check must not count as the watch's silence.
        yield Buffer.alloc(0);
        await checkAtEnd();
        scope.signal.throwIfAborted();
      } catch (error) {
        explain(error);
      }
    }
    return { ...response, body: body() };
  }

  /** It is done for the next watch, so that no timer or request outlives the watches. */
  #confirmSoon(watch: HttpRequest, scope: Scope, sendOnAny: Send): void {
    for (const connection of this.#unconfirmed) {
      const send: Send = (...request) => (connection.hasRoom ? connection.send(...request) : sendOnAny(...request));
      const confirm = async (): Promise<void> => {
        if ((await this.#ask(watch, scope.signal, send)) !== 'failed') return;
        this.#fail(connection);
        // It may have been renewed on another connection to the same server.
        scope.abort(lostEtcd());
      };
      scope.defer(this.#clock.after(CONFIRM.delayMs, () => void confirm()));
    }
    this.#unconfirmed.clear();
  }

  #check(connection: Connection, watch: HttpRequest, signal: AbortSignal, send: Send): Promise<Verdict> {
    let latest = this.#latest.get(connection);
    if (!latest || latest.at < this.#failedAt || this.#clock.now() - latest.at >= ANSWER_HOLDS_MS) {
      const verdict = this.#ask(watch, signal, send).then((verdict) => this.#conclude(connection, verdict));
      this.#latest.set(connection, (latest = { at: this.#clock.now(), verdict }));
    }
    return abortable(latest.verdict, signal);
  }

  async #ask({ headers }: HttpRequest, signal: AbortSignal, send: Send): Promise<Verdict> {
    using scope = new Scope(signal);
    using _deadline = new Watchdog(this.#clock, ANSWER_WITHIN_MS, scope.abort);
    const asPlainText = { ...headers, accept: '*/*', 'accept-encoding': 'identity' };
    const request = { method: 'GET', path: this.#path, headers: asPlainText, body: undefined, isWatch: false };
    try {
      let answer = '';
      for await (const chunk of (await send(request, scope)).body) {
        if ((answer += chunk.toString()).length > LONGEST_ANSWER) break;
      }
      // The space rules out `etcd-override-0`. That is usually the etcd of Events, and no reason to end other watches.
      this.#areBlind = answer.trim() !== 'ok' && !answer.includes(']etcd ');
      return answer.includes('[-]etcd ') ? 'failed' : 'passed';
    } catch {
      this.#areBlind = true;
      return 'unanswered';
    }
  }

  #conclude(connection: Connection, verdict: Verdict): Verdict {
    if (verdict === 'unanswered') this.#latest.delete(connection);
    if (verdict === 'failed') this.#fail(connection);
    if (verdict === 'passed') {
      const now = this.#clock.now();
      if (now - (this.#passedAt.get(connection) ?? -Infinity) > CONFIRM.afterPauseMs) this.#unconfirmed.add(connection);
      this.#passedAt.set(connection, now);
    }
    return verdict;
  }

  #fail(connection: Connection): void {
    this.#failedAt = this.#clock.now();
    // Other requests are left to finish: a write may yet succeed.
    connection.retire();
    for (const [watch, carrier] of this.#watches) if (carrier === connection) watch.abort(lostEtcd());
  }
}
