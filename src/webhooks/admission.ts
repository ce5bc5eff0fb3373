// Admission webhooks: the API server asks before it stores a change, and a handler admits, refuses or edits it.
import { checkArgument, checkOptions, invalidArgument, is, oneOf, type Rule } from '../base/arguments/index.js';
import { callbackError, KubeError, type ErrorCode } from '../base/errors/index.js';
import { isObject, parseExactly, stringifyExactly, type JsonObject } from '../base/formats/index.js';
import {
  checkResource,
  keyOf,
  resourceName,
  type KubeObject,
  type ObjectMeta,
  type Resource,
} from '../objects/resources/index.js';
import type { AdmissionContext, AdmissionHandler, Reviewed, UserInfo } from './admission-types.js';
import { handlerFor, type WebhookHandler } from './handler.js';
import { patchBetween } from './json-patch.js';
import type { WebhookOptions } from './options.js';

interface AdmissionRequest {
  readonly operation: AdmissionContext<unknown>['operation'];
  readonly kind: { readonly group: string; readonly version: string; readonly kind: string };
  readonly resource?: { readonly group: string; readonly resource: string };
  readonly name?: string;
  readonly namespace?: string;
  readonly subResource?: string;
  readonly userInfo: UserInfo;
  readonly dryRun?: boolean;
  readonly options?: object | null;
  readonly object: JsonObject;
  readonly oldObject?: JsonObject | null;
}

/** A user's handler, whose result is yet to be checked. */
type Handler = (object: JsonObject, context: AdmissionContext<JsonObject>) => unknown;

/** Calls a handler. Resolves to text that refuses the request, or to the object as it is admitted if that may differ. */
type Decide = (handler: Handler, ...call: Parameters<Handler>) => Promise<string | JsonObject | undefined>;

const HANDLER_RULES: Readonly<Record<keyof Reviewed<unknown>, Rule>> = {
  object: is.function,
  scale: is.function,
  eviction: is.function,
  binding: is.function,
  token: is.function,
  exec: is.function,
  attach: is.function,
  portforward: is.function,
  proxy: is.function,
};
const isOperation = oneOf('CREATE', 'UPDATE', 'DELETE', 'CONNECT');
const STATUS_CODES: Partial<Record<ErrorCode, number>> = { NOT_SYNCED: 503, TIMEOUT: 504 };
/** The stored object, a patch and what the patch copies can each have 3 MiB, and the server writes a `<` as six bytes. */
const LARGEST_REVIEW = 64 * 1024 * 1024;

/**
 * A validating admission webhook. `validate` returns text to refuse the request, and nothing to admit it. On a DELETE
 * it gets the object that is being deleted. For subresources that have a kind of their own, pass a handler for each.
 *
 * @example
 * ```ts
 * validating(ConfigMaps, ({ data }) => (data?.password ? 'keep passwords in Secrets' : undefined));
 * validating(Pods, { exec: (_exec, { name }) => (name === 'vault-0' ? 'no shells here' : undefined) });
 * ```
 */
export function validating<T extends KubeObject>(
  resource: Resource<T>,
  validate: NoInfer<AdmissionHandler<T> | { readonly [K in keyof Reviewed<T>]?: AdmissionHandler<Reviewed<T>[K]> }>,
  options: WebhookOptions = {},
): WebhookHandler {
  return admission(resource, toHandlers('validate', validate), options, async (handler, object, context) => {
    const result = await handler(object, context);
    if (result === undefined || isRefusal(result)) return result;
    throw invalidArgument('its result', 'a reason to refuse, or undefined', result);
  });
}

/**
 * A mutating admission webhook. `mutate` returns the whole object as it should be, and the patch is worked out. It may
 * also return nothing, to change nothing, or text, to refuse the request. A DELETE is never patched. Subresources are
 * handled as in {@link validating}.
 *
 * @example
 * ```ts
 * mutating(ConfigMaps, (configMap) => ({ ...configMap, data: { colour: 'blue', ...configMap.data } }));
 * ```
 */
export function mutating<T extends KubeObject>(
  resource: Resource<T>,
  mutate: NoInfer<
    AdmissionHandler<T, T> | { readonly [K in keyof Reviewed<T>]?: AdmissionHandler<Reviewed<T>[K], Reviewed<T>[K]> }
  >,
  options: WebhookOptions = {},
): WebhookHandler {
  return admission(resource, toHandlers('mutate', mutate), options, async (handler, object, context) => {
    // JavaScript can edit its argument in place, and that counts too.
    const copy = copyOf(object);
    const result = (await handler(copy, context)) ?? copy;
    if (isRefusal(result)) return result;
    if (!isObject(result) || result.kind !== object.kind || result.apiVersion !== object.apiVersion) {
      const expected = `the whole ${String(object.kind)}, a reason to refuse, or undefined`;
      throw invalidArgument('its result', expected, result);
    }
    return context.operation === 'DELETE' ? undefined : copyOf(result);
  });
}

const isRefusal = (result: unknown): result is string => typeof result === 'string' && result !== '';

const refusal = (code: number, message: string): object => ({ allowed: false, status: { code, message } });

const copyOf = (object: JsonObject): JsonObject => parseExactly(stringifyExactly(object)) as JsonObject;

function toHandlers(name: string, given: object): ReadonlyMap<string, Handler | undefined> {
  const handlers = typeof given === 'function' ? { object: given } : given;
  if (!isObject(handlers) || !Object.values(handlers).some(Boolean)) {
    throw invalidArgument(name, 'a function, or functions by subresource such as { object, scale }', given);
  }
  checkOptions<object>(handlers, HANDLER_RULES);
  return new Map(Object.entries(handlers as Record<string, Handler | undefined>));
}

function admission(
  resource: Resource,
  handlers: ReadonlyMap<string, Handler | undefined>,
  webhookOptions: WebhookOptions,
  decide: Decide,
): WebhookHandler {
  checkResource(resource);
  return handlerFor<AdmissionRequest>(
    {
      group: 'admission.k8s.io',
      kind: 'AdmissionReview',
      maxBytes: LARGEST_REVIEW,
      isComplete: ({ operation, kind, userInfo, object, oldObject }) =>
        isOperation.test(operation) && [kind, userInfo, operation === 'DELETE' ? oldObject : object].every(isObject),
      failure: ({ code, message }) => refusal(STATUS_CODES[code] ?? 500, message),

      async answer(request, context, origin) {
        const handler = handlerOf(request, resource, handlers);
        const { object, ...facts } = factsOf(request, resource);
        const warnings: string[] = [];
        const warn = (message: string): void => {
          checkArgument('The warning', message, is.string);
          // A warning travels in a header, and the server drops one that has a control character.
          warnings.push(message.replace(/\p{Cc}+/gu, ' '));
        };
        const verdict = await decide(handler, object, { ...context, ...facts, warn }).catch((thrown: unknown) => {
          const key = keyOf({ name: facts.name ?? '(not named yet)', namespace: facts.namespace });
          throw callbackError({ role: 'The webhook', kind: resource.kind, key, ...origin }, thrown);
        });
        if (typeof verdict === 'string') return { ...refusal(403, verdict), warnings };
        const operations = verdict ? patchBetween(request.object, verdict) : [];
        if (operations.length === 0) return { allowed: true, warnings };
        const patch = Buffer.from(stringifyExactly(operations)).toString('base64');
        return { allowed: true, warnings, patchType: 'JSONPatch', patch };
      },
    },
    webhookOptions,
  );
}

/** A handler is typed by what it judges, so it is never called with another kind. */
function handlerOf(
  { kind: { group, version, kind }, resource: target, subResource = '' }: AdmissionRequest,
  resource: Resource,
  handlers: ReadonlyMap<string, Handler | undefined>,
): Handler {
  const isObjectItself = group === resource.group && version === resource.version && kind === resource.kind;
  const isSubresource = subResource !== '' && target?.group === resource.group && target.resource === resource.plural;
  if (!isObjectItself && !(isSubresource && kind !== resource.kind)) {
    const sent = `${group ? `${group}/` : ''}${version} ${kind}`;
    const problem = `The webhook is for ${resource.apiVersion} ${resource.kind}, but was sent ${sent}`;
    throw new KubeError('INVALID_CONFIG', `${problem}. Correct its rules`);
  }
  const key = isObjectItself ? 'object' : subResource;
  const handler = handlers.get(key);
  if (handler) return handler;
  const problem = `The webhook for ${resourceName(resource)} has no handler for ${kind}`;
  throw new KubeError('INVALID_CONFIG', `${problem}. Pass one as { ${key}: handler }, or correct its rules`);
}

/** What a handler is told of a request. */
function factsOf(
  { operation, object: sent, oldObject, subResource: subresource, userInfo: user, ...request }: AdmissionRequest,
  resource: Resource,
): { object: JsonObject } & Omit<AdmissionContext<JsonObject>, 'read' | 'signal' | 'warn'> {
  const [object, previous] = operation === 'DELETE' ? [oldObject as JsonObject] : [sent, oldObject];
  return {
    object: withReplicas(object),
    previous: previous ? withReplicas(previous) : undefined,
    operation,
    // The request has no name where a whole collection is deleted, or where the server has just made the name up.
    name: request.name ?? (object.metadata as Partial<ObjectMeta> | undefined)?.name,
    // The server counts a Namespace as its own namespace.
    namespace: resource.namespaced ? request.namespace : undefined,
    subresource,
    options: request.options ?? {},
    user,
    dryRun: request.dryRun ?? false,
  };
}

/** A Scale without `replicas` means 0, whereas a workload without them means 1. One handler may well judge both. */
function withReplicas(object: JsonObject): JsonObject {
  const isScale = object.apiVersion === 'autoscaling/v1' && object.kind === 'Scale';
  return isScale ? { ...object, spec: { replicas: 0, ...(object.spec as object) } } : object;
}
