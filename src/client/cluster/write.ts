// The way of every write of one object: it gets a field manager, and is held to what belongs to the writer.
import { KubeError } from '../../base/errors/index.js';
import { holdsSecrets } from '../../objects/resources/index.js';
import { applyChild, SHARED_MANAGER } from './children.js';
import { send, type Answer, type Draft } from './draft.js';
import { checkOwners, ownersIn } from './owner-references.js';
import { applySecret } from './string-data.js';
import { isFor, writeToSubject } from './subject.js';
import { writeContext, type Subject } from './write-context.js';

/** Makes a write on behalf of the running code. Unless a cache is behind, that takes one request. */
export async function write(given: Draft): Promise<Answer> {
  const { cluster, action, options } = given;
  const { subject, fieldManager: controllerName } = writeContext();
  const named = options.fieldManager ?? controllerName ?? cluster.fieldManager;
  const fieldManager = action === 'apply' ? (named ?? managerOfChild(given, subject)) : named;
  const draft = action === 'delete' ? given : { ...given, options: { ...options, fieldManager } };

  const hasOwners = ownersIn(draft).length > 0;
  if (hasOwners) await checkOwners(draft, subject);
  const inherits = !options.fieldManager && !options.dryRun && fieldManager !== SHARED_MANAGER;
  const deliver = hasOwners && action === 'apply' ? (child: Draft) => applyChild(child, subject, inherits) : send;
  const finish = (last: Draft): Promise<Answer> =>
    subject && isFor(subject, last) ? writeToSubject(subject, last, deliver) : deliver(last);
  if (action !== 'apply' || !holdsSecrets(draft.target.resource)) return finish(draft);
  return applySecret(draft, hasOwners && inherits ? [fieldManager, SHARED_MANAGER] : [fieldManager], finish);
}

/** Two programs that apply under one manager erase each other's fields. So only a child can do without a name. */
function managerOfChild(draft: Draft, subject: Subject | undefined): string {
  const owner = subject && ownersIn(draft).find(({ uid }) => uid === subject.object.metadata.uid);
  if (owner) return owner.controller ? SHARED_MANAGER : `${SHARED_MANAGER}/${owner.uid}`;
  const where = subject
    ? 'to this call or to connect(), or give the controller a name'
    : 'to this call or to connect()';
  const advice = `Pass a fieldManager that no other program uses ${where}`;
  const upgrade = `To keep the fields that version 0.1 applied, pass "${SHARED_MANAGER}"`;
  throw new KubeError('INVALID_ARGUMENT', `An apply needs a field manager. ${advice}. ${upgrade}`);
}
