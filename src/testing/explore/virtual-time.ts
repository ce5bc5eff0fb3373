// Puts the timers and the dates of unchanged code on a manual clock. Only code that was started by `onClock` is
// affected, so the test runner and other tests keep real time.
import { AsyncLocalStorage, createHook } from 'node:async_hooks';
import { Scope } from '../../base/cancellation/index.js';
import type { Clock } from '../../base/time/index.js';
import { holdTime } from '../clock/settle.js';

/** The time that a piece of code lives in. */
export interface Timeline {
  readonly clock: Clock;
  /** Real timers are cleared when it ends. */
  readonly scope: Scope;
  /** Hears of each callback for the next turn of the event loop, and says whether it may run. */
  readonly admitTurn: () => boolean;
  /** Hears of a rejection that nobody handles. */
  readonly onThrow: (thrown: unknown) => void;
  /** Hears that the code has started a child process, whose time cannot be bent. */
  readonly onChildProcess: () => void;
}

/** Node has no public way to read a timer. These fields are the same from Node 11 on. */
interface NodeTimer extends NodeJS.Timeout {
  _idleTimeout: number;
  readonly _repeat: number | null;
  readonly _destroyed: boolean;
  readonly _timerArgs: unknown[] | undefined;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const timelines = new AsyncLocalStorage<Timeline>();
let users = 0;
let redirection: Scope | undefined;

/** Runs `work`, and all that it starts, in `timeline`. This needs `redirectTime`. */
export function onClock<T>(timeline: Timeline, work: () => T): T {
  return timelines.run(timeline, work);
}

/** Makes timers, `Date`, `performance.now` and unhandled rejections heed `onClock`, until the result is disposed of. */
export function redirectTime(): Disposable {
  if (users++ === 0) redirection = redirect();
  return {
    [Symbol.dispose]() {
      if (--users === 0) redirection?.abort();
    },
  };
}

function redirect(): Scope {
  const scope = new Scope();
  const replace = (target: object, key: string, value: unknown): void => {
    const own = Object.getOwnPropertyDescriptor(target, key);
    Reflect.set(target, key, value);
    scope.defer(() => (own ? Reflect.defineProperty(target, key, own) : Reflect.deleteProperty(target, key)));
  };

  const [RealDate, realNow] = [Date, performance.now.bind(performance)];
  const dateNow = (): number => timelines.getStore()?.clock.date().getTime() ?? RealDate.now();
  const VirtualDate = new Proxy(RealDate, {
    construct: (target, args, type) => Reflect.construct(target, args.length > 0 ? args : [dateNow()], type) as Date,
    get: (target, key): unknown => (key === 'now' ? dateNow : Reflect.get(target, key)),
  });
  replace(globalThis, 'Date', VirtualDate);
  replace(performance, 'now', () => timelines.getStore()?.clock.now() ?? realNow());

  // A listener would not do, since the test runner's own would fail the test all the same.
  const emit = process.emit.bind(process) as (event: string, ...args: unknown[]) => boolean;
  replace(process, 'emit', (event: string, ...args: unknown[]) => {
    const timeline = event === 'unhandledRejection' ? timelines.getStore() : undefined;
    timeline?.onThrow(args[0]);
    return timeline !== undefined || emit(event, ...args);
  });

  // A hook sees a timer however it was made: by a global, by `node:timers/promises` or by `AbortSignal.timeout`.
  const hook = createHook({ init: (_id, type, _trigger, resource) => adopt(type, resource) }).enable();
  scope.defer(() => {
    hook.disable();
    timelines.disable();
  });
  return scope;
}

function adopt(type: string, resource: object): void {
  const timeline = type === 'PROMISE' ? undefined : timelines.getStore();
  if (!timeline) return;
  // Node's own timers, such as those of sockets, are unreferenced from the start.
  if (type === 'Timeout' && (resource as NodeTimer).hasRef()) moveTimer(resource as NodeTimer, timeline);
  else if (type === 'Immediate' && !timeline.admitTurn())
    queueMicrotask(() => clearImmediate(resource as NodeJS.Immediate));
  else if (type === 'PROCESSWRAP') timeline.onChildProcess();
  else if (type.endsWith('REQUEST')) queueMicrotask(() => awaitCryptoJob(resource));
}

/** The real timer stays as the handle that its owner may clear or refresh, but never fires. */
function moveTimer(timer: NodeTimer, { clock, scope }: Timeline): void {
  const ms = timer._idleTimeout;
  timer._idleTimeout = LONGEST_TIMER_MS;
  // Not yet: to clear a timer that Node is still setting up would stop all the timers of the process.
  queueMicrotask(() => scope.defer(() => clearTimeout(timer)));
  const fire = (): void => {
    if (timer._destroyed) return;
    if (timer._repeat) timer.refresh();
    timer._onTimeout(...(timer._timerArgs ?? []));
  };
  let cancel = clock.after(ms, fire);
  timer.refresh = () => {
    cancel();
    cancel = clock.after(ms, fire);
    return timer;
  };
}

/** Making a key or hashing a password takes real time in another thread. A synchronous job has no `ondone`. */
function awaitCryptoJob(job: { ondone?: (...results: unknown[]) => void }): void {
  const { ondone } = job;
  if (!ondone) return;
  const release = holdTime();
  job.ondone = (...results) => {
    release();
    ondone.apply(job, results);
  };
}
