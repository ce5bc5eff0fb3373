// The server turns a Secret's `stringData` into `data`, but notes only `stringData` as the applier's. Nobody then owns
// the keys of `data`, so one that is dropped stays for ever. An apply therefore sends `data`.
import { hasCode } from '../../base/errors/index.js';
import { isObject } from '../../base/formats/index.js';
import { valueAt, type AnyObject, type Secret } from '../../objects/resources/index.js';
import { IF_ABSENT } from './children.js';
import { metadataIn, readTarget, withMetadata, type Answer, type Draft } from './draft.js';

/** The Secret with its `stringData` in `data`. A value that is not text stays, for the server to refuse. */
export function withStringDataEncoded<T extends object>(secret: T): T {
  const { stringData, data, ...rest } = secret as Partial<AnyObject>;
  if (!isObject(stringData) || !isObject(data ?? {})) return secret;
  const entries = Object.entries(stringData).filter(([, text]) => text !== undefined);
  if (entries.some(([, text]) => text !== null && typeof text !== 'string')) return secret;
  const encoded = entries.map(([key, text]) => [key, Buffer.from((text ?? '') as string).toString('base64')] as const);
  return { ...rest, data: { ...(data as object | undefined), ...Object.fromEntries(encoded) } } as T;
}

/**
 * Applies a Secret. If it drops keys that one of `managers` once sent as `stringData`, a first apply claims those, so
 * that the second removes them.
 */
export async function applySecret(
  given: Draft,
  managers: readonly (string | undefined)[],
  apply: (draft: Draft) => Promise<Answer>,
): Promise<Answer> {
  const draft = { ...given, body: withStringDataEncoded(given.body) };
  const { resourceVersion } = metadataIn(draft);
  const live = resourceVersion === IF_ABSENT ? undefined : await read(draft);
  const entries = live?.metadata.managedFields ?? [];
  const keysIn = (field: string, isOwn: boolean): string[] =>
    entries
      .filter(({ manager, operation }) => (operation === 'Apply' && managers.includes(manager)) === isOwn)
      .flatMap(({ fieldsV1 }) => Object.keys(valueAt(fieldsV1, field) ?? {}).map((step) => step.slice('f:'.length)));
  const data = valueAt(draft.body, 'data') ?? {};
  const kept = [...Object.keys(data), ...keysIn('f:data', false), ...keysIn('f:stringData', false)];
  const gone = keysIn('f:stringData', true).filter((key) => !kept.includes(key));
  const dropped = Object.entries(live?.data ?? {}).filter(([key]) => gone.includes(key));
  if (dropped.length === 0) return apply(draft);
  if (draft.options.dryRun) {
    const answer = (await apply(draft)) as Secret;
    const rest = Object.entries(answer.data ?? {}).filter(([key]) => !gone.includes(key));
    return { ...answer, data: Object.fromEntries(rest) } as Secret;
  }

  const claim = { ...draft.body, data: { ...Object.fromEntries(dropped), ...data } };
  const { metadata } = (await apply({ ...draft, body: claim })) as Secret;
  return apply(resourceVersion ? withMetadata(draft, { resourceVersion: metadata.resourceVersion }) : draft);
}

/** If not even a dry run shows the Secret, the apply may still be allowed, and it has the better error. */
function read(draft: Draft): Promise<Secret | undefined> {
  return (readTarget(draft) as Promise<Secret | undefined>).catch((error: unknown) =>
    hasCode(error, 'FORBIDDEN', 'INVALID', 'BAD_REQUEST') ? undefined : Promise.reject(error),
  );
}
