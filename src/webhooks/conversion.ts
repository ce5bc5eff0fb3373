// Conversion webhooks: the API server asks for custom objects in another version of their CRD.
import { constants } from 'node:buffer';
import { checkArgument, is } from '../base/arguments/index.js';
import { callbackError, KubeError, type ObjectOrigin } from '../base/errors/index.js';
import { isObject, stringifyExactly } from '../base/formats/index.js';
import type { DeepPartial } from '../client/cluster/index.js';
import { keyOf, type AnyObject, type KubeObject } from '../objects/resources/index.js';
import type { WebhookContext } from './context.js';
import { handlerFor, type WebhookHandler } from './handler.js';
import type { WebhookOptions } from './options.js';

interface ConversionRequest {
  readonly desiredAPIVersion: string;
  readonly objects: readonly AnyObject[];
}

/**
 * What a converter takes and returns: any part of a `T`. To work out an apply, the server converts objects from which it
 * has removed one manager's fields, required ones included. Only `spec` is sure to be there, though it may be empty.
 */
export type Convertible<T> = T extends unknown
  ? KubeObject &
      DeepPartial<T> &
      (T extends { readonly spec: infer Spec } ? { readonly spec: DeepPartial<Spec> } : unknown)
  : never;

const isWhole = {
  expected: 'the whole object, with its kind and metadata',
  test: (value: unknown) => isObject(value) && typeof value.kind === 'string' && isObject(value.metadata),
};

/**
 * A conversion webhook for a CRD. `convert` returns the object in the shape of `toApiVersion`, and its `apiVersion` is
 * then set. It is not called for an object that has that version already. `T` is the union of the versions' types.
 * Any field may be missing, and should then stay missing: see {@link Convertible}.
 *
 * @example
 * ```ts
 * converting(({ size, replicas, ...rest }, toApiVersion) =>
 *   toApiVersion === 'example.com/v2' ? { ...rest, replicas: size } : { ...rest, size: replicas },
 * );
 * ```
 */
export function converting<T extends KubeObject = AnyObject>(
  convert: NoInfer<
    (object: Convertible<T>, toApiVersion: string, context: WebhookContext) => Convertible<T> | Promise<Convertible<T>>
  >,
  options: WebhookOptions = {},
): WebhookHandler {
  checkArgument('convert', convert, is.function);

  async function convertOne(
    object: AnyObject,
    apiVersion: string,
    context: WebhookContext,
    origin: ObjectOrigin,
  ): Promise<AnyObject> {
    if (object.apiVersion === apiVersion) return object;
    try {
      const hasSpec = object.spec !== undefined && object.spec !== null;
      const given: unknown = hasSpec ? object : { ...object, spec: {} };
      const converted = (await convert(given as Convertible<T>, apiVersion, context)) as AnyObject;
      checkArgument('its result', converted, isWhole);
      // The server must not see a spec that only we made up.
      const isMadeUp = !hasSpec && stringifyExactly(converted.spec ?? {}) === '{}';
      return { ...converted, apiVersion, ...(isMadeUp && { spec: object.spec }) };
    } catch (thrown) {
      const site = { role: `The conversion to ${apiVersion}`, kind: object.kind, key: keyOf(object.metadata) };
      const error = callbackError({ ...site, ...origin }, thrown);
      if (!(thrown instanceof TypeError)) throw error;
      // No stand-in will do for the result: the server would erase the fields that it lacks.
      const hint = 'During an apply any field may be missing, even a required one';
      throw new KubeError(error.code, `${error.message}. ${hint}`, { cause: thrown, key: error.key });
    }
  }

  return handlerFor<ConversionRequest>(
    {
      group: 'apiextensions.k8s.io',
      kind: 'ConversionReview',
      // One review holds all the objects of a list.
      maxBytes: constants.MAX_STRING_LENGTH,
      isComplete: ({ desiredAPIVersion, objects }) =>
        typeof desiredAPIVersion === 'string' && Array.isArray(objects) && objects.every(isWhole.test),
      failure: ({ message }) => ({ result: { status: 'Failure', message } }),

      async answer({ objects, desiredAPIVersion }, context, origin) {
        const convertedObjects: AnyObject[] = [];
        for (const object of objects) {
          context.signal.throwIfAborted();
          convertedObjects.push(await convertOne(object, desiredAPIVersion, context, origin));
        }
        return { result: { status: 'Success' }, convertedObjects };
      },
    },
    options,
  );
}
