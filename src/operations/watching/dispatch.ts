import { exponentialBackoff } from '../../time/index.js';
import { describe, hasFinished, isInvalid, isRunning, refTo, type Operation } from '../objects/index.js';
import { fetchObject } from '../pipeline/index.js';
import { during, Problem } from '../problem.js';
import type { Backlog, Change } from './backlog.js';
import { isHolding } from './holds.js';
import type { Pass } from './pass.js';
import { wants } from './relevance.js';
import { operationFor } from './template.js';
import type { Watch } from './watch.js';

/** A pipeline that needs a few rounds to settle is not slowed down. */
const FREE_DEPTH = 4;
const LONGEST_DELAY_MS = 300_000;
/** The status is brought up to date at least once in this many changes. */
const CHANGES_PER_PASS = 100;

/** Creates Operations for the changes in the backlog, as far as the concurrency policy allows. */
export async function dispatch(pass: Pass, watch: Watch, backlog: Backlog): Promise<void> {
  const { cluster, lineage } = pass.context;
  let looping: Change | undefined;
  let taken = 0;
  for (const waiting of backlog) {
    let depth = 0;
    if ((waiting.dueAt ?? 0) <= cluster.clock.now()) {
      if (!hasRoom(pass, watch)) break;
      depth = await lineage.depthOf(waiting.object, waiting.firstVersion, pass.signal);
      if (depth > FREE_DEPTH && !waiting.hasLeft && !waiting.events.includes('Deleted')) {
        waiting.dueAt = waiting.queuedAt + exponentialBackoff(depth - FREE_DEPTH, 1000, LONGEST_DELAY_MS);
      }
    }
    if (waiting.dueAt !== undefined && waiting.dueAt > cluster.clock.now()) {
      looping ??= waiting;
      pass.returnAt(waiting.dueAt);
      continue;
    }
    if (++taken > CHANGES_PER_PASS) {
      pass.returnAt(0);
      break;
    }
    const change = backlog.take(waiting.object) ?? waiting;
    try {
      await during('CreateOperation', `Cannot create the Operation for ${describe(refTo(change.object))}`, () =>
        start(pass, watch, change, depth),
      );
    } catch (problem) {
      // At the back, so that an object whose Operation the server refuses holds up no other.
      backlog.add(change);
      throw problem;
    }
  }
  if (looping) pass.problems.push(selfTriggering(looping));
}

const activeIn = (pass: Pass): Operation[] =>
  [...pass.operations].filter((operation) => !hasFinished(operation) && !isInvalid(operation));

function hasRoom(pass: Pass, watch: Watch): boolean {
  const active = activeIn(pass);
  switch (watch.spec.concurrencyPolicy) {
    case 'Allow':
      return active.length < pass.context.concurrencyPerWatch;
    case 'Forbid':
      return active.length === 0;
    case 'Replace':
      // Two held deletions would otherwise replace each other for ever.
      return active.every((operation) => isRunning(operation) && !isHolding(pass, watch, operation));
  }
}

async function start(pass: Pass, watch: Watch, { object, events, hasLeft }: Change, depth: number): Promise<void> {
  const { owner, context, signal } = pass;
  const { cluster, ledger, lastSeen } = context;
  const isGone = hasLeft && !(await fetchObject(cluster, { ...refTo(object), uid: object.metadata.uid }, signal));
  const happened = hasLeft ? [...events, isGone ? 'Deleted' : 'Modified'] : events;
  const event = (['Deleted', 'Added', 'Modified'] as const).find(
    (one) => happened.includes(one) && wants(watch.spec, one),
  );
  if (!event) return;

  const draft = operationFor(owner, watch.spec, { object, event, isGone, depth });
  const { name } = draft.metadata;
  if (pass.find(name)) return;
  const leftover = ledger.operations.get(name);
  if (leftover) await pass.delete(leftover);
  if (watch.spec.concurrencyPolicy === 'Replace') await replaceActive(pass);

  lastSeen.set(name, object);
  let created: Operation | undefined;
  try {
    created = await ledger.operations.create(draft, signal);
  } finally {
    if (created) pass.operations.add(created);
    else lastSeen.delete(name);
  }
}

async function replaceActive(pass: Pass): Promise<void> {
  for (const operation of activeIn(pass)) {
    await during('ReplaceRunningOperation', `Cannot replace the Operation ${operation.metadata.name}`, () =>
      pass.delete(operation),
    );
    // The cache hears of the deletion a moment later, and by then the successor may have begun.
    pass.context.abort(operation);
  }
}

function selfTriggering({ object }: Change): Problem {
  const what = `${describe(refTo(object))} keeps being changed by the pipelines that it triggers, so its runs are backed off`;
  const advice = 'Have the functions write nothing new once the object is right, or narrow spec.watch';
  return new Problem('SelfTriggering', 'INVALID_PIPELINE', `${what}. ${advice}`);
}
