import type { Scope } from '../../base/cancellation/index.js';

/** Events to read with `for await`. Leaving the loop, or the end of an `await using` block, releases their source. */
export interface EventIterator<E> extends AsyncIterator<E, undefined>, AsyncDisposable {
  /** Returns the iterator itself. */
  [Symbol.asyncIterator](): EventIterator<E>;
  /** Ends the iteration at once, even while it waits for an event. */
  return(): Promise<IteratorResult<E, undefined>>;
}

/**
 * Runs a generator within `scope`: when either ends, so does the other, without an error. A bare generator would queue
 * `return()` behind a pending `next()`, which on a quiet watch never comes.
 */
export function iterate<E>(scope: Scope, generate: () => AsyncIterable<E>): EventIterator<E> {
  const generator = (async function* (): AsyncGenerator<E, undefined> {
    using _scope = scope;
    try {
      if (!scope.signal.aborted) yield* generate();
    } catch (error) {
      if (!scope.signal.aborted) throw error;
    }
  })();
  const iterator: EventIterator<E> = {
    next: () => generator.next(),
    return() {
      scope.abort();
      return generator.return(undefined);
    },
    [Symbol.asyncIterator]: () => iterator,
    async [Symbol.asyncDispose]() {
      await iterator.return();
    },
  };
  return iterator;
}
