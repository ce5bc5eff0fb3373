import type { ObjectProgress } from '../../wait/index.js';
import type { Session } from '../session.js';
import { TroubleLog } from '../trouble.js';
import { STATE_STYLES, stopwatch, type Display } from './display.js';

/** For a log: one line whenever there is news of an object. */
export function plainDisplay({ out, err }: Session, elapsedMs: () => number): Display {
  const printed = new WeakSet<ObjectProgress>();
  const trouble = new TroubleLog(err);
  return {
    show({ objects, lastError }) {
      if (lastError) {
        trouble.failed(lastError);
        return;
      }
      trouble.recovered();
      for (const object of objects.filter((one) => !printed.has(one))) {
        const { state, label, message } = object;
        printed.add(object);
        const time = stopwatch(elapsedMs()).padStart(5);
        out.line(['dim', time], '  ', [STATE_STYLES[state], state.padEnd(7)], `  ${label}: ${message}`);
      }
    },
    [Symbol.dispose]: () => undefined,
  };
}
