// Runs one informer or operator and measures it. Each line of its input is a command, and it answers each with one line.
//
//   node --expose-gc puppet.mjs MODULE
//
// An informer's module exports `sync(listeners)`, which resolves to a function that returns its cached objects. An
// operator's exports `operate(job, note)`, which runs for good, and notes each site that it reconciles or sees change.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const MB = 2 ** 20;
const TICK_MS = 4;
const { sync, operate } = await import(`./${process.argv[2]}.mjs`);

let cached;
let events = 0;
let awaited;
/** The measurement that `begin` started. */
let measuring;

function hear(object) {
  events++;
  if (awaited && object.metadata.resourceVersion === awaited.version) awaited.resolve();
}

async function measure(work, settleMs = 0) {
  const [start, before, eventsBefore] = [performance.now(), process.cpuUsage(), events];
  let [lastTick, stall] = [start, 0];
  const tick = () => {
    const now = performance.now();
    [lastTick, stall] = [now, Math.max(stall, now - lastTick)];
  };
  const ticker = setInterval(tick, TICK_MS);
  await work();
  // The turn in which the work ends may be its longest, and may have listeners left to call.
  await new Promise(setImmediate);
  tick();
  clearInterval(ticker);
  if (settleMs > 0) await sleep(settleMs);
  const { user, system } = process.cpuUsage(before);
  const wall = (lastTick - start) / 1000;
  return { wall, cpu: (user + system) / 1e6, rss: peakRss() / MB, stall, events: events - eventsBefore };
}

/** On Linux, `maxRSS` also counts what the parent held when it started this process. */
function peakRss() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS * 1024;
  return /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] * 1024;
}

/** Buffers count too. They are freed only after the collection that finds them. */
async function liveBytes() {
  globalThis.gc();
  await sleep(20);
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

const commands = {
  sync: (listeners) =>
    measure(async () => (cached = await sync(Array.from({ length: listeners }, () => (o) => hear(o))))),
  operate(job) {
    const finished = new Set();
    const untilFinished = (resolve, reject) =>
      operate(job, (site) => site.status && finished.add(site.metadata.name).size === job.sites && resolve()).catch(
        reject,
      );
    return measure(() => new Promise(untilFinished), job.settleMs);
  },
  /** Measures from now until a listener hears of `version`. */
  begin(version) {
    measuring = measure(() => new Promise((resolve) => (awaited = { version, resolve })));
  },
  end: () => measuring,
  /** Answers when the process has had nothing to do for a moment. */
  async idle() {
    for (let busy = true; busy;) {
      const before = performance.eventLoopUtilization();
      await sleep(200);
      busy = performance.eventLoopUtilization(before).utilization > 0.05;
    }
  },
  retained: async () => ((await liveBytes()) - baseline) / MB,
  /** Each object's identity, and all of it if its uid sorts below `wholeBelow`. */
  objects: (wholeBelow) =>
    cached().map((object) => {
      const { namespace, name, uid, resourceVersion } = object.metadata;
      return uid < wholeBelow ? object : { metadata: { namespace, name, uid, resourceVersion } };
    }),
};

const baseline = await liveBytes();
for await (const line of createInterface({ input: process.stdin })) {
  const { command, argument } = JSON.parse(line);
  console.log(JSON.stringify((await commands[command](argument)) ?? null));
}
process.exit();
