// What an admission handler is given, and what it returns. This file has no code.
import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import type { Binding, Scale, Wire } from '../objects/resources/index.js';
import type { WebhookContext } from './context.js';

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
  /** The name of the object that the request is about. Undefined while `generateName` has not made one. */
  readonly name: string | undefined;
  /** Its namespace. Undefined for a cluster-scoped resource. */
  readonly namespace: string | undefined;
  /** The subresource that is requested, such as `status`. */
  readonly subresource: string | undefined;
  /** The stored object, on an UPDATE. */
  readonly previous: T | undefined;
  /** The options of the request: those of a deletion, or else `fieldManager` and `fieldValidation`. */
  readonly options: Wire<models.V1DeleteOptions> & {
    readonly fieldManager?: string;
    readonly fieldValidation?: string;
  };
  readonly user: UserInfo;
  /** Nothing will be stored, so the handler must have no side effects. */
  readonly dryRun: boolean;
  /** Shows a warning to whoever made the request, whether it is admitted or refused. */
  readonly warn: (message: string) => void;
}

/** What `kubectl attach` asks for. `kubectl exec` adds a `command`. */
export interface AttachOptions {
  readonly container?: string;
  readonly stdin?: boolean;
  readonly stdout?: boolean;
  readonly stderr?: boolean;
  readonly tty?: boolean;
}

/** What the server sends for review: the `object` itself, or what a subresource has in its place. */
export interface Reviewed<T> {
  /** Also for the subresources that have the object's own kind, such as `status` and `resize`. */
  readonly object: T;
  readonly scale: Scale;
  readonly eviction: Wire<models.V1Eviction>;
  readonly binding: Binding;
  readonly token: Wire<models.AuthenticationV1TokenRequest>;
  readonly exec: AttachOptions & { readonly command: readonly string[] };
  readonly attach: AttachOptions;
  readonly portforward: { readonly ports?: readonly number[] };
  readonly proxy: { readonly path?: string };
}

/** Judges a `T`. It returns text to refuse the request, and nothing to admit it. A mutator may return a `Changed` one. */
export type AdmissionHandler<T, Changed = never> = (
  object: T,
  context: AdmissionContext<T>,
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function may have no return statement
) => Changed | string | void | Promise<Changed | string | void>;
