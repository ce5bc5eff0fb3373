// A child with a random value, or the time, is written by each reconcile, and each write causes the next reconcile.
// Such a loop cannot be told from a real change at first, so it is slowed down once it has gone round a few times.
import { KubeError } from '../../base/errors/index.js';
import { equalJson } from '../../base/formats/index.js';
import { exponentialBackoff } from '../../base/time/index.js';
import { idOf, labelOf, STAMP, type Declaration, type Member } from '../../declared/index.js';
import { annotationOf, type KubeObject } from '../../objects/resources/index.js';
import type { ControllerLog } from '../log.js';

const FREE_ROUNDS = 4;
const DELAY = { initialMs: 1000, maxMs: 5 * 60_000 };

/** Reconciles of one owner, each of which has taken back what the last one wrote. */
interface Streak {
  readonly rounds: number;
  /** The ids of the children that any of them has written or removed. */
  readonly ids: Set<string>;
  /** What the latest has taken back, and what it has written. */
  readonly undone: Declaration | undefined;
  readonly written: Declaration[];
  isReported: boolean;
}

/** Finds the owners whose reconciles keep each other going. */
export class Rewrites {
  readonly #log: ControllerLog;
  /** By the owner's key. */
  readonly #streaks = new Map<string, Streak>();

  constructor(log: ControllerLog) {
    this.#log = log;
  }

  /** Hears what a reconcile has declared. The result is to be called before each child is written or removed. */
  begin(key: string, declared: readonly Declaration[]): (child: Member | Declaration) => void {
    const last = this.#streaks.get(key);
    const undone = last && firstUndone(last.written, declared);
    this.forget(key);
    let streak: Streak | undefined;
    return (child) => {
      if (!streak) {
        const soFar = undone ? { ...last, rounds: last.rounds + 1 } : { rounds: 0, ids: new Set<string>() };
        this.#streaks.set(key, (streak = { isReported: false, ...soFar, undone, written: [] }));
      }
      streak.ids.add(idOf(child.object));
      if ('id' in child) streak.written.push(child);
    };
  }

  /** How long the reconcile for a change to `cause` should wait. Any other cause than the loop's own children ends a streak. */
  delayFor(key: string, cause: KubeObject | undefined): number {
    const streak = this.#streaks.get(key);
    if (streak && !(cause && streak.ids.has(idOf(cause)))) this.forget(key);
    else if (streak?.undone && streak.rounds > FREE_ROUNDS) {
      if (!streak.isReported) this.#log.error(loopError(key, streak.undone));
      streak.isReported = true;
      return exponentialBackoff(streak.rounds - FREE_ROUNDS, DELAY.initialMs, DELAY.maxMs);
    }
    return 0;
  }

  forget(key: string): void {
    this.#streaks.delete(key);
  }
}

/** The stamp covers all that is declared, but for a Secret's values. */
function firstUndone(written: readonly Declaration[], declared: readonly Declaration[]): Declaration | undefined {
  const byStamp = new Map(declared.map(({ object }) => [annotationOf(object, STAMP), object]));
  return written.find(({ object }) => {
    const same = byStamp.get(annotationOf(object, STAMP));
    return !same || (object.kind === 'Secret' && !equalJson(same.data, object.data));
  });
}

function loopError(key: string, { reference }: Declaration): KubeError {
  const problem = `Each reconcile of ${key} declares ${labelOf(reference)} differently, and so causes the next`;
  const advice = 'They are slowed down. Make a random value or a time only once, and then take it from owned()';
  return new KubeError('INVALID_ARGUMENT', `${problem}. ${advice}`, { key });
}
