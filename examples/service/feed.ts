import type { ServerResponse } from 'node:http';

const THROTTLE_MS = 100;
/** The page takes a longer silence to mean that the service hangs. */
const HEARTBEAT_MS = 5_000;

/** Server-sent events, each of which holds the whole state, so a reader that misses one has lost nothing. */
export class Feed {
  readonly #state: () => unknown;
  readonly #readers = new Set<ServerResponse>();
  readonly #heartbeat = setInterval(() => this.changed(), HEARTBEAT_MS);
  #pending: NodeJS.Timeout | undefined;

  constructor(state: () => unknown) {
    this.#state = state;
  }

  /** Sends the state now, and again whenever it changes, until the reader leaves. */
  add(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`retry: 1000\n${this.#event()}`);
    this.#readers.add(response);
    response.on('close', () => this.#readers.delete(response));
  }

  /** A burst of changes makes one event. */
  changed(): void {
    if (this.#readers.size === 0) return;
    this.#pending ??= setTimeout(() => {
      this.#pending = undefined;
      const event = this.#event();
      // Nothing piles up for a slow reader: the next heartbeat brings it up to date.
      for (const reader of this.#readers) if (!reader.writableNeedDrain) reader.write(event);
    }, THROTTLE_MS);
  }

  close(): void {
    clearInterval(this.#heartbeat);
    clearTimeout(this.#pending);
    this.#readers.clear();
  }

  /** JSON escapes line breaks, so no text from the cluster can end the event. */
  #event(): string {
    return `data: ${JSON.stringify(this.#state())}\n\n`;
  }
}
