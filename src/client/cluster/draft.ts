// A write of one object before it is sent, and the ways to send it. `subject.ts` and `children.ts` add preconditions
// to a draft, so that the server itself refuses a write to an object that is not the writer's.
import { hasCode, type Status } from '../../base/errors/index.js';
import type { KubeObject, ObjectMeta, Resource } from '../../objects/resources/index.js';
import type { ApplyOptions } from './api-options.js';
import { jsonBody } from './body.js';
import type { Client, ClientContext } from './client.js';
import type { TypeMeta } from './discovery.js';
import type { ApiRequest, Target } from './request.js';
import { retryThrottled } from './throttling.js';
import { writeContext } from './write-context.js';

/** How each kind of write goes over the wire. */
const ACTIONS = {
  create: { verb: 'create', type: 'application/json' },
  update: { verb: 'update', type: 'application/json' },
  delete: { verb: 'delete', type: 'application/json' },
  apply: { verb: 'patch', type: 'application/apply-patch+yaml' },
  merge: { verb: 'patch', type: 'application/merge-patch+json' },
  strategic: { verb: 'patch', type: 'application/strategic-merge-patch+json' },
  json: { verb: 'patch', type: 'application/json-patch+json' },
} as const;

/** Each conflict means that somebody else has written in the last few milliseconds, so a long run of them is rare. */
const ATTEMPTS = 10;

/** What `cluster.api()` needs of its cluster. */
export interface ApiContext extends ClientContext {
  readonly client: Client;
  readonly namespace: string;
  readonly fieldManager: string | undefined;
  resolve(type: TypeMeta, options: { readonly signal: AbortSignal | undefined }): Promise<Resource>;
}

/** A write of one object. */
export interface Draft {
  readonly cluster: ApiContext;
  readonly action: keyof typeof ACTIONS;
  readonly target: Target;
  readonly body: object;
  readonly options: ApplyOptions;
}

/** What the server answers a write with. */
export type Answer = KubeObject | Status;

/** The metadata that a draft states. */
export function metadataIn({ body }: Draft): Partial<ObjectMeta> {
  return (body as Partial<KubeObject>).metadata ?? {};
}

/** The draft with more in its metadata. */
export function withMetadata(draft: Draft, more: Partial<ObjectMeta>): Draft {
  return { ...draft, body: { ...draft.body, metadata: { ...metadataIn(draft), ...more } } };
}

/** Sends a draft as it is, and tells whoever tracks the running code's writes. */
export function send(draft: Draft): Promise<Answer> {
  const { cluster, action, target, body, options } = draft;
  const { fieldManager, fieldValidation, force, dryRun } = options;
  const { verb, type } = ACTIONS[action];
  const query = { fieldManager, fieldValidation, force, dryRun: dryRun ? 'All' : undefined };
  const answer = call(draft, { verb, target, query, body: jsonBody(body, type) });
  const { resource, namespace, name = metadataIn(draft).name } = target;
  if (!dryRun) writeContext().onWrite?.(cluster.server, { resource, namespace, name, answer });
  return answer;
}

/** The present state of the object that a draft is for, or undefined if there is none. */
export async function readTarget(draft: Draft): Promise<KubeObject | undefined> {
  const target = { ...draft.target, subresource: undefined };
  try {
    const object = await call(draft, { verb: 'get', target }).catch((error: unknown) => {
      if (!hasCode(error, 'FORBIDDEN')) throw error;
      // A role need not allow `get`. The dry run of an empty patch shows the object to whoever may patch it.
      return send({ ...draft, action: 'merge', body: {}, options: { dryRun: true, signal: draft.options.signal } });
    });
    return object as KubeObject;
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND')) return undefined;
    throw error;
  }
}

/**
 * Sends a draft for one version of its object, which is known to be the writer's. `inspect` reads the object, throws
 * unless it may be written, and gives its version. While `known` is current, that read is never made.
 * A draft that states a version of its own is sent once, as it is.
 */
export async function sendAtVersion(
  draft: Draft,
  known: string | undefined,
  inspect: () => Promise<string | undefined>,
  attempt = send,
): Promise<Answer> {
  const stated = metadataIn(draft).resourceVersion;
  if (stated) {
    if (stated !== known) await inspect();
    return send(draft);
  }
  let resourceVersion = known ?? (await inspect());
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt(withMetadata(draft, { resourceVersion }));
    } catch (error) {
      if (!hasCode(error, 'CONFLICT') || attempts === ATTEMPTS) throw error;
      const tried = resourceVersion;
      resourceVersion = await inspect();
      // The object has not changed, so the conflict is with another field manager.
      if (resourceVersion === tried) throw error;
    }
  }
}

/** Makes any request to the draft's cluster, under its signal. */
export function call({ cluster, options: { signal } }: Draft, request: ApiRequest): Promise<Answer> {
  return retryThrottled<unknown>(cluster, signal, () => cluster.client.object(request, signal)) as Promise<Answer>;
}
