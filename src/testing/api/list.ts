import type { JsonObject } from '../../base/formats/index.js';
import { keyOf } from '../../objects/resources/index.js';
import { numberIn, type TestRequest } from './request.js';
import { Failure, invalid, tooLarge } from './status.js';
import type { Storage } from './storage.js';
import type { View } from './view.js';

/** Where a page starts: in the snapshot at `revision`, after the key `after`. */
interface Cursor {
  readonly revision: number;
  readonly after: string;
}

/** For an option of a list or a watch that does not go with the others. */
export function forbiddenOption(option: string, problem: string): Failure {
  return invalid({ kind: 'ListOptions' }, option, 'Forbidden', problem);
}

/** Refuses a read at a version that the server has not reached. */
export function requireVersion({ revision }: Storage, query: TestRequest['query']): void {
  const version = numberIn(query, 'resourceVersion');
  if (version > revision) throw tooLarge(version, revision);
}

/** One page of a list. */
export function listPage(storage: Storage, view: View, query: TestRequest['query']): JsonObject {
  checkListOptions(query);
  const limit = numberIn(query, 'limit');
  const { revision, after } = query.continue ? readCursor(query.continue) : firstCursor(storage, query);
  const remaining = storage
    .list(view.kind, revision)
    .filter((object) => keyOf(object.metadata) > after && view.matches(object));

  const last = remaining.length > limit ? remaining[limit - 1] : undefined;
  if (!last) return view.list(remaining, { resourceVersion: String(revision) });
  return view.list(remaining.slice(0, limit), {
    resourceVersion: String(revision),
    continue: Buffer.from(`${revision}:${keyOf(last.metadata)}`).toString('base64url'),
    remainingItemCount: query.labelSelector || query.fieldSelector ? undefined : remaining.length - limit,
  });
}

function checkListOptions(query: TestRequest['query']): void {
  const { resourceVersion, resourceVersionMatch: match, continue: token, sendInitialEvents } = query;
  const refuse = (problem: string): Failure => forbiddenOption('resourceVersionMatch', problem);
  if (sendInitialEvents) throw forbiddenOption('sendInitialEvents', 'sendInitialEvents is forbidden for list');
  if (match && !['Exact', 'NotOlderThan'].includes(match)) throw refuse('must be "Exact" or "NotOlderThan"');
  if (match && !resourceVersion) throw refuse('resourceVersionMatch is forbidden unless resourceVersion is provided');
  if (match && token) throw refuse('resourceVersionMatch is forbidden when continue is provided');
  if (match === 'Exact' && resourceVersion === '0') throw refuse('"Exact" is forbidden for resourceVersion "0"');
  if (token && numberIn(query, 'resourceVersion') > 0) {
    throw new Failure(400, 'specifying resource version is not allowed when using continue');
  }
}

function firstCursor(storage: Storage, query: TestRequest['query']): Cursor {
  const version = numberIn(query, 'resourceVersion');
  // From before `resourceVersionMatch` existed, a limit makes the version exact.
  const match = query.resourceVersionMatch || (numberIn(query, 'limit') > 0 ? 'Exact' : 'NotOlderThan');
  return { revision: match === 'Exact' && version > 0 ? version : storage.revision, after: '' };
}

function readCursor(token: string): Cursor {
  const [, revision, after] = /^(\d+):(.+)$/s.exec(Buffer.from(token, 'base64url').toString()) ?? [];
  if (!after) throw new Failure(400, 'invalid continue token');
  return { revision: Number(revision), after };
}
