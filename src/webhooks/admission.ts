// Admission webhooks: the API server asks before it stores a change, and a handler admits, refuses or edits it.
import jsonPatch from 'fast-json-patch';
import { checkArgument, invalidArgument, is, oneOf } from '../arguments/index.js';
import { callbackError, KubeError, type ErrorCode } from '../errors/index.js';
import { isObject } from '../formats/index.js';
import { checkResource, keyOf, type KubeObject, type Resource } from '../resources/index.js';
import type { WebhookContext } from './context.js';
import { handlerFor, type WebhookHandler } from './handler.js';
import type { WebhookOptions } from './options.js';

/** Who made a request. */
export interface UserInfo {
  readonly username: string;
  readonly uid?: string;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

/** What an admission handler is given beside the object. */
export interface AdmissionContext<T> extends WebhookContext {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
  /** The stored object, on an UPDATE. */
  readonly previous: T | undefined;
  /** The subresource that is written, such as `status`. */
  readonly subresource: string | undefined;
  readonly user: UserInfo;
  /** Nothing will be stored, so the handler must have no side effects. */
  readonly dryRun: boolean;
  /** Shows a warning to whoever made the request, whether it is admitted or refused. */
  readonly warn: (message: string) => void;
}

interface AdmissionRequest<T> {
  readonly operation: AdmissionContext<T>['operation'];
  readonly kind: { readonly group: string; readonly version: string; readonly kind: string };
  readonly name?: string;
  readonly namespace?: string;
  readonly subResource?: string;
  readonly userInfo: UserInfo;
  readonly dryRun?: boolean;
  readonly object: T;
  readonly oldObject?: T | null;
}

/** The handler's verdict: text refuses, and a list of JSON Patch operations admits. */
type Decide<T> = (object: T, context: AdmissionContext<T>) => Promise<string | readonly object[]>;

const isOperation = oneOf('CREATE', 'UPDATE', 'DELETE', 'CONNECT');
const STATUS_CODES: Partial<Record<ErrorCode, number>> = { NOT_SYNCED: 503, TIMEOUT: 504 };

/**
 * A validating admission webhook. `validate` returns text to refuse the request, and nothing to admit it. On a DELETE
 * it gets the object that is being deleted.
 *
 * @example
 * ```ts
 * validating(Deployments, ({ spec }) => ((spec?.replicas ?? 1) > 9 ? 'at most 9 replicas' : undefined));
 * ```
 */
export function validating<T extends KubeObject>(
  resource: Resource<T>,
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function may have no return statement
  validate: (object: T, context: AdmissionContext<T>) => string | void | Promise<string | void>,
  options: WebhookOptions = {},
): WebhookHandler {
  checkArgument('validate', validate, is.function);
  return admission(resource, options, async (object, context) => {
    const result: unknown = await validate(object, context);
    if (result === undefined) return [];
    if (isRefusal(result)) return result;
    throw invalidArgument('its result', 'a reason to refuse, or undefined', result);
  });
}

/**
 * A mutating admission webhook. `mutate` returns the whole object as it should be, and the patch is worked out. It may
 * also return nothing, to change nothing, or text, to refuse the request. A DELETE is never patched.
 *
 * @example
 * ```ts
 * mutating(ConfigMaps, (configMap) => ({ ...configMap, data: { colour: 'blue', ...configMap.data } }));
 * ```
 */
export function mutating<T extends KubeObject>(
  resource: Resource<T>,
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function may have no return statement
  mutate: (object: T, context: AdmissionContext<T>) => NoInfer<T> | string | void | Promise<NoInfer<T> | string | void>,
  options: WebhookOptions = {},
): WebhookHandler {
  checkArgument('mutate', mutate, is.function);
  return admission(resource, options, async (object, context) => {
    // JavaScript can edit its argument in place, and that counts too.
    const copy = structuredClone(object);
    const result: unknown = (await mutate(copy, context)) ?? copy;
    if (isRefusal(result)) return result;
    if (!isObject(result) || result.kind !== object.kind || result.apiVersion !== object.apiVersion) {
      throw invalidArgument('its result', `the whole ${object.kind}, a reason to refuse, or undefined`, result);
    }
    if (context.operation === 'DELETE') return [];
    return jsonPatch.compare(object, JSON.parse(JSON.stringify(result)) as object);
  });
}

const isRefusal = (result: unknown): result is string => typeof result === 'string' && result !== '';

const refusal = (code: number, message: string): object => ({ allowed: false, status: { code, message } });

function admission<T extends KubeObject>(
  resource: Resource<T>,
  options: WebhookOptions,
  decide: Decide<T>,
): WebhookHandler {
  checkResource(resource);
  return handlerFor<AdmissionRequest<T>>(
    {
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      isComplete: ({ operation, kind, userInfo, object, oldObject }) =>
        isOperation.test(operation) && [kind, userInfo, operation === 'DELETE' ? oldObject : object].every(isObject),
      failure: ({ code, message }) => refusal(STATUS_CODES[code] ?? 500, message),

      async answer(request, { context, origin, stringify }) {
        checkKind(request, resource);
        const { operation, name, namespace, subResource: subresource, userInfo: user, dryRun = false } = request;
        const [object, previous] =
          operation === 'DELETE' ? [request.oldObject as T] : [request.object, request.oldObject ?? undefined];
        const warnings: string[] = [];
        const warn = (message: string): void => {
          checkArgument('The warning', message, is.string);
          // A warning travels in a header, and the server drops one that has a control character.
          warnings.push(message.replace(/\p{Cc}+/gu, ' '));
        };
        const verdict = await decide(object, {
          ...context,
          operation,
          previous,
          subresource,
          user,
          dryRun,
          warn,
        }).catch((thrown: unknown) => {
          const key = keyOf({ name: name ?? '(not named yet)', namespace });
          throw callbackError({ role: 'The webhook', kind: resource.kind, key, ...origin }, thrown);
        });
        if (typeof verdict === 'string') return { ...refusal(403, verdict), warnings };
        if (verdict.length === 0) return { allowed: true, warnings };
        const patch = Buffer.from(stringify(verdict)).toString('base64');
        return { allowed: true, warnings, patchType: 'JSONPatch', patch };
      },
    },
    options,
  );
}

/** A handler is typed by its resource, so it is never called with another kind, such as the Scale of a subresource. */
function checkKind({ kind: { group, version, kind } }: AdmissionRequest<unknown>, resource: Resource): void {
  if (group === resource.group && version === resource.version && kind === resource.kind) return;
  const [expected, sent] = [`${resource.apiVersion} ${resource.kind}`, `${group ? `${group}/` : ''}${version} ${kind}`];
  throw new KubeError('INVALID_CONFIG', `The webhook is for ${expected}, but was sent ${sent}. Correct its rules`);
}
