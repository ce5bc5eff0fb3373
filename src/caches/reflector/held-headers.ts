// Some proxies pass on the headers of a response only with the first bytes of its body. Behind one, a quiet watch looks
// as if the server had not accepted it. A watch of one second tells the two apart: its headers come with its end.
import { Scope, sleep } from '../../base/cancellation/index.js';
import type { Cluster, Collection } from '../../client/cluster/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import { openWatch, type EventStream, type WatchSpan } from '../../client/watch-stream/index.js';
import { findingsOf } from './findings.js';
import { narrowToOne } from './probe.js';

/** A refusal has a body, so no proxy holds it back, and it comes sooner than this. */
const REFUSED_WITHIN_MS = 1_000;
const TRIAL_WATCH_MS = 1_000;
/** What arrives within this time was sent together. */
const TOGETHER_MS = 500;
const TRIAL_EVERY_MS = 15_000;

/**
 * Like `openWatch`, but where headers are held, a watch that is not refused counts as accepted.
 * `onTrial` is told of the extra request, if one is made.
 */
export async function openWatchBehindProxy(
  cluster: Cluster,
  collection: Collection,
  span: WatchSpan,
  signal: AbortSignal,
  onTrial: () => void,
): Promise<EventStream<KubeObject>> {
  const findings = findingsOf(cluster);
  const { headersAreHeld } = findings;
  const request = new Scope(signal);
  const opening = openWatch<KubeObject>(cluster, collection, { ...span, headersAreHeld }, request.signal);
  using waiting = new Scope(signal);
  const stream = await Promise.race([opening, sleep(cluster.clock, REFUSED_WITHIN_MS, waiting.signal)]);
  if (headersAreHeld) {
    // A watch that waits for the user to log in has not even been sent.
    await Promise.race([opening, cluster.client.untilLoggedIn(signal)]);
    return presumeOpen(cluster, opening, request);
  }
  if (stream) return stream;

  // A trial without a version may be answered at once even behind such a proxy, so its verdict does not bind the others.
  const question = span.resourceVersion ? 'held headers' : 'held headers, without a version';
  const trial = cluster.answers.get(question, TRIAL_EVERY_MS, signal, () => {
    onTrial();
    return holdsHeaders(cluster, collection, span, signal);
  });
  if ((await Promise.race([opening, trial])) !== true) return await opening;
  findings.headersAreHeld = true;
  // The first request would soon give up waiting for its headers.
  request.abort();
  const again = new Scope(signal);
  return presumeOpen(cluster, openWatch(cluster, collection, { ...span, headersAreHeld: true }, again.signal), again);
}

function presumeOpen(
  cluster: Cluster,
  opening: Promise<EventStream<KubeObject>>,
  request: Scope,
): EventStream<KubeObject> {
  // Whoever reads the events hears of a failure.
  opening.catch(() => undefined);
  return {
    async *[Symbol.asyncIterator]() {
      const stream = await opening;
      // An overloaded server can pass the trial too. Headers that come well before any event put that right.
      const cancel = cluster.clock.after(TOGETHER_MS, () => (findingsOf(cluster).headersAreHeld = false));
      request.defer(cancel);
      for await (const event of stream) {
        cancel();
        yield event;
      }
    },
    [Symbol.dispose]: () => request[Symbol.dispose](),
  };
}

async function holdsHeaders(
  cluster: Cluster,
  collection: Collection,
  { resourceVersion }: WatchSpan,
  signal: AbortSignal,
): Promise<boolean> {
  const { clock } = cluster;
  const sentAt = clock.now();
  try {
    const span = { resourceVersion, timeoutMs: TRIAL_WATCH_MS };
    using stream = await openWatch(cluster, narrowToOne(collection), span, signal);
    const acceptedAt = clock.now();
    for await (const event of stream) if (event.type !== 'BOOKMARK') return false;
    return acceptedAt - sentAt > TOGETHER_MS && clock.now() - acceptedAt < TOGETHER_MS;
  } catch {
    signal.throwIfAborted();
    return false;
  }
}
