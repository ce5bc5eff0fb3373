// Keeps a reconcile's writes to its own object from reaching a newer object of the same name.
import { hasCode } from '../../base/errors/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import type { DeleteOptions } from './api-options.js';
import { conditionsIn, rebaseConditions } from './conditions.js';
import { metadataIn, readTarget, sendAtVersion, withMetadata, type Answer, type Draft } from './draft.js';
import type { Subject } from './write-context.js';

type Send = (draft: Draft) => Promise<Answer>;
type Deletion = Pick<DeleteOptions, 'preconditions'>;

/** Whether a draft names the object that is being reconciled. */
export function isFor({ server, resource, object }: Subject, draft: Draft): boolean {
  const { target } = draft;
  return (
    (target.name ?? metadataIn(draft).name) === object.metadata.name &&
    target.namespace === object.metadata.namespace &&
    target.resource.plural === resource?.plural &&
    target.resource.group === resource.group &&
    draft.cluster.server === server
  );
}

/** Sends a draft for the subject's uid alone. If that object is gone, the reconcile ends with `DELETED`. */
export async function writeToSubject(subject: Subject, draft: Draft, send: Send): Promise<Answer> {
  const { action, target, options } = draft;
  const makesAnew = !target.subresource && (action === 'create' || (action === 'apply' && subject.expectsDeletion));
  if (!options.dryRun && (action === 'delete' || target.subresource === 'eviction')) subject.expectsDeletion = true;
  const answer = await (makesAnew ? send(draft) : sendPinned(subject, draft, send));
  if (options.dryRun || answer.kind !== subject.object.kind) return answer;
  subject.object = answer as KubeObject;
  if (setsConditions(draft)) subject.base = draft.body;
  else if (makesAnew || (target.subresource === 'status' && action !== 'merge')) subject.base = answer;
  return answer;
}

async function sendPinned(subject: Subject, draft: Draft, send: Send): Promise<Answer> {
  const { uid, resourceVersion } = subject.object.metadata;
  const inspect = async (): Promise<string | undefined> => {
    const present = await readTarget(draft);
    if (!present || present.metadata.uid !== uid) throw subject.abandon();
    if (present.kind === subject.object.kind) subject.object = present;
    return present.metadata.resourceVersion;
  };
  if (setsConditions(draft)) {
    const rebased: Send = (next) => send({ ...next, body: rebaseConditions(next.body, subject.base, subject.object) });
    return sendAtVersion(draft, resourceVersion, inspect, rebased);
  }
  if (ignoresUid(draft)) return sendAtVersion(draft, resourceVersion, inspect);

  const stated = (draft.body as Deletion).preconditions ?? metadataIn(draft);
  if (stated.uid && stated.uid !== uid) await inspect();
  try {
    return await send(withUid(draft, stated.uid ?? uid));
  } catch (error) {
    // The server has several ways to refuse a wrong uid, and each has other causes too.
    if (hasCode(error, 'INVALID') || (hasCode(error, 'CONFLICT') && !stated.resourceVersion)) {
      await inspect().catch((found: unknown) => {
        if (hasCode(found, 'DELETED')) throw found;
      });
    }
    throw error;
  }
}

function setsConditions({ action, target, body }: Draft): boolean {
  return action === 'merge' && target.subresource === 'status' && conditionsIn(body) !== undefined;
}

/** A patch of a custom object's status takes no metadata but the version. Only a built-in group can lack a dot. */
function ignoresUid({ action, target }: Draft): boolean {
  const isPatch = action === 'merge' || action === 'apply';
  return isPatch && target.subresource !== undefined && target.resource.group.includes('.');
}

function withUid(draft: Draft, uid: string | undefined): Draft {
  const { action, target, body } = draft;
  const pinned = (deletion: Deletion = {}): Deletion => ({
    ...deletion,
    preconditions: { ...deletion.preconditions, uid },
  });
  if (action === 'delete') return { ...draft, body: pinned(body) };
  if (target.subresource === 'eviction') {
    return { ...draft, body: { ...body, deleteOptions: pinned((body as { deleteOptions?: Deletion }).deleteOptions) } };
  }
  if (action !== 'json') return withMetadata(draft, { uid });
  return { ...draft, body: [{ op: 'test', path: '/metadata/uid', value: uid }, ...(body as unknown[])] };
}
