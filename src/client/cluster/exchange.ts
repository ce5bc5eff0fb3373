import { pipeline, Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { ApiError, KubeError, messageOf } from '../../base/errors/index.js';
import { formatDuration, Watchdog, type Clock } from '../../base/time/index.js';
import { Scope } from '../../base/cancellation/index.js';
import { Frame } from '../codec/index.js';
import type { HttpResponse } from '../transport/index.js';
import { Ballast } from './ballast.js';
import { describeRequest, type ApiRequest } from './request.js';

/** An API server gives up on a request after 60 s by itself, and says why. */
const DEFAULT_ANSWER_WITHIN_MS = 65_000;
/** How much is decoded before the event loop gets a turn: a few milliseconds of work. */
const SLICE_BYTES = 128 * 1024;

/** The lifetime of one request and its response: its deadlines, its body, and the words for its failure. */
export class Exchange extends Scope {
  readonly request: ApiRequest;
  readonly #clock: Clock;
  #stall: KubeError | undefined;

  constructor(request: ApiRequest, clock: Clock, ...signals: (AbortSignal | undefined)[]) {
    super(...signals);
    this.request = request;
    this.#clock = clock;
  }

  /** Whether the server fell silent. */
  get stalled(): boolean {
    return this.#stall !== undefined;
  }

  /** Waits for the response to begin, under a deadline. */
  async answer(response: Promise<HttpResponse>): Promise<HttpResponse> {
    using _deadline = this.#watchdog(this.request.answerWithinMs);
    return await response;
  }

  /** The body, decompressed, in slices between which the event loop keeps turning. */
  async *read(response: HttpResponse): AsyncGenerator<Buffer> {
    using watchdog = this.#watchBody();
    const ballast = new Ballast();
    let bytesThisTurn = 0;
    for await (const chunk of decompressed(response)) {
      watchdog.pause();
      for (let start = 0; start < chunk.length; start += SLICE_BYTES) {
        const slice = chunk.subarray(start, start + SLICE_BYTES);
        this.throwIfEnded();
        yield slice;
        if ((bytesThisTurn += slice.length) < SLICE_BYTES) continue;
        ballast.add(bytesThisTurn);
        bytesThisTurn = 0;
        await nextTurn();
      }
      watchdog.feed();
    }
    this.throwIfEnded();
  }

  /** The same in one piece, which for a small body costs much less. Throws as soon as it is past `maxBytes`. */
  async readWhole(response: HttpResponse, maxBytes: number): Promise<Buffer> {
    using watchdog = this.#watchBody();
    const frame = new Frame(maxBytes);
    for await (const chunk of decompressed(response)) {
      watchdog.feed();
      frame.add(chunk);
    }
    this.throwIfEnded();
    return frame.peek();
  }

  /** What to throw for a failure: the caller's reason if the caller aborted, or else an error that names the request. */
  explain(thrown: unknown): unknown {
    if (this.signal.aborted && !this.#stall) return this.signal.reason;
    const error = this.#stall ?? thrown;
    if (error instanceof ApiError) return error;
    const cannot = `Cannot ${describeRequest(this.request)}`;
    if (error instanceof KubeError) return new KubeError(error.code, `${cannot}: ${error.message}`, error);
    // No cause is kept: Node's parser errors carry the bytes that they failed on.
    return new KubeError('CONNECTION', `${cannot}: the connection failed (${messageOf(error)})`);
  }

  #watchBody(): Watchdog {
    return this.#watchdog(this.request.silenceMs ?? this.request.answerWithinMs);
  }

  #watchdog(ms = DEFAULT_ANSWER_WITHIN_MS): Watchdog {
    const watchdog = new Watchdog(this.#clock, ms, () => {
      this.#stall = new KubeError('STALLED', `the server sent nothing for ${formatDuration(ms)}`);
      this.abort(this.#stall);
    });
    this.defer(() => watchdog[Symbol.dispose]());
    return watchdog;
  }
}

function decompressed({ headers, body }: HttpResponse): AsyncIterable<Buffer> {
  if (headers['content-encoding'] !== 'gzip') return body;
  return pipeline(Readable.from(body), createGunzip({ chunkSize: SLICE_BYTES }), () => undefined);
}
