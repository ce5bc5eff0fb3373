// Conversion webhooks: the API server asks for custom objects in another version of their CRD.
import { checkArgument, is } from '../arguments/index.js';
import { callbackError } from '../errors/index.js';
import { isObject } from '../formats/index.js';
import { keyOf, type AnyObject, type KubeObject } from '../resources/index.js';
import type { WebhookContext } from './context.js';
import { handlerFor, type ReviewInProgress, type WebhookHandler } from './handler.js';
import type { WebhookOptions } from './options.js';

interface ConversionRequest<T> {
  readonly desiredAPIVersion: string;
  readonly objects: readonly T[];
}

const isWhole = {
  expected: 'the whole object, with its kind and metadata',
  test: (value: unknown) => isObject(value) && typeof value.kind === 'string' && isObject(value.metadata),
};

/**
 * A conversion webhook for a CRD. `convert` returns the object in the shape of `toApiVersion`, and its `apiVersion` is
 * then set. It is not called for an object that has that version already. `T` is the union of the versions' types.
 *
 * @example
 * ```ts
 * converting(({ size, replicas, ...rest }, toApiVersion) =>
 *   toApiVersion === 'example.com/v2' ? { ...rest, replicas: size } : { ...rest, size: replicas },
 * );
 * ```
 */
export function converting<T extends KubeObject = AnyObject>(
  convert: (object: T, toApiVersion: string, context: WebhookContext) => NoInfer<T> | Promise<NoInfer<T>>,
  options: WebhookOptions = {},
): WebhookHandler {
  checkArgument('convert', convert, is.function);

  async function convertOne(object: T, apiVersion: string, { context, origin }: ReviewInProgress): Promise<T> {
    if (object.apiVersion === apiVersion) return object;
    try {
      const converted = await convert(object, apiVersion, context);
      checkArgument('its result', converted, isWhole);
      return { ...converted, apiVersion };
    } catch (thrown) {
      const site = { role: `The conversion to ${apiVersion}`, kind: object.kind, key: keyOf(object.metadata) };
      throw callbackError({ ...site, ...origin }, thrown);
    }
  }

  return handlerFor<ConversionRequest<T>>(
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'ConversionReview',
      isComplete: ({ desiredAPIVersion, objects }) =>
        typeof desiredAPIVersion === 'string' && Array.isArray(objects) && objects.every(isWhole.test),
      failure: ({ message }) => ({ result: { status: 'Failure', message } }),

      async answer({ objects, desiredAPIVersion }, review) {
        const convertedObjects: T[] = [];
        for (const object of objects) {
          review.context.signal.throwIfAborted();
          convertedObjects.push(await convertOne(object, desiredAPIVersion, review));
        }
        return { result: { status: 'Success' }, convertedObjects };
      },
    },
    options,
  );
}
