import { Scope } from '../../base/cancellation/index.js';
import { KubeError } from '../../base/errors/index.js';
import { withWriteContext, writeContext, type Term } from '../../client/cluster/index.js';

/** What a term needs to know of its Lease. */
interface Tenure {
  /** The Lease's key, for messages. */
  readonly lease: string;
  /** Aborts when the Lease is no longer renewed. */
  readonly signal: AbortSignal;
  /** Aborts `signal` now, if the last renewal is too old. */
  checkDeadline(): void;
}

/**
 * Runs a leader's work, whose writes are sent only within the term. When the work settles, the controllers that it has
 * left running are stopped. The term lasts until they have drained, and only then does this settle too.
 */
export async function runTerm(
  tenure: Tenure,
  stop: AbortSignal,
  work: (signal: AbortSignal) => unknown,
): Promise<void> {
  // Work can hold one Lease inside another, and then needs both.
  const outer = writeContext().term;
  const writing = new Scope(tenure.signal, outer?.signal);
  const working = new Scope(writing.signal, stop);
  const holds = new Set<Promise<void>>();
  const term: Term = {
    signal: writing.signal,
    workSignal: working.signal,
    check() {
      outer?.check();
      if (!writing.signal.aborted) tenure.checkDeadline();
      writing.signal.throwIfAborted();
    },
    hold() {
      let end: () => void;
      const held = new Promise<void>((resolve) => (end = resolve));
      holds.add(held);
      void held.then(() => holds.delete(held));
      return { [Symbol.dispose]: () => end() };
    },
  };
  try {
    await withWriteContext({ term }, () => work(working.signal));
  } finally {
    working[Symbol.dispose]();
    await Promise.all(holds);
    writing.abort(new KubeError('LEADERSHIP_LOST', `The work under the Lease ${tenure.lease} has ended`));
  }
}
