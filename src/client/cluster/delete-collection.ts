import type { Status } from '../../base/errors/index.js';
import type { KubeObject } from '../../objects/resources/index.js';
import type { Decoded } from '../codec/index.js';
import type { DeleteCollectionOptions } from './api-options.js';
import type { ApiContext } from './draft.js';
import type { ApiRequest, Target } from './request.js';
import { retryThrottled } from './throttling.js';
import { writeContext } from './write-context.js';

/** Deletes a collection. Whoever tracks the running code's writes hears of each object as of one deletion. */
export async function deleteCollection(
  cluster: ApiContext,
  request: Omit<ApiRequest, 'verb'> & { readonly target: Target },
  { dryRun, signal }: DeleteCollectionOptions,
): Promise<void> {
  const { resource, namespace } = request.target;
  const onWrite = dryRun ? undefined : writeContext().onWrite;
  const onDeleted = ({ value }: Decoded): void => {
    const { name, uid } = (value as KubeObject).metadata;
    const answer = Promise.resolve({ kind: 'Status', details: { name, uid } } as Status);
    onWrite?.(cluster.server, { resource, namespace, name, answer });
  };
  // The answer repeats every object, so it can be of any size, and is read item by item.
  const answer = retryThrottled(cluster, signal, () =>
    cluster.client.call({ ...request, verb: 'deletecollection' }, signal, (body, decoder) =>
      decoder.list(body, onDeleted),
    ),
  );
  try {
    await answer;
  } catch (error) {
    onWrite?.(cluster.server, { resource, namespace, name: undefined, answer: answer as Promise<never> });
    throw error;
  }
}
