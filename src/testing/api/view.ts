import { messageOf } from '../../base/errors/index.js';
import type { JsonObject } from '../../base/formats/index.js';
import { parseFieldSelector, parseLabelSelector } from '../../objects/selectors/index.js';
import type { Clock } from '../../base/time/index.js';
import { asServed } from './crds.js';
import type { Kind } from './kinds.js';
import type { TestRequest } from './request.js';
import { Failure } from './status.js';
import type { Stored } from './storage.js';
import { toTable } from './table.js';

/** What one request sees of a kind: which objects, and in which form. */
export class View {
  readonly kind: Kind;
  readonly #metadataOnly: boolean;
  readonly #table: ((objects: readonly JsonObject[], metadata: JsonObject) => JsonObject) | undefined;
  readonly matches: (object: Stored) => boolean;

  constructor(kind: Kind, request: TestRequest, accept: string | undefined, clock: Clock) {
    this.kind = kind;
    const { columns } = kind;
    const type = negotiate(accept ?? '*/*', columns ? ['PartialObjectMetadata', 'Table'] : ['PartialObjectMetadata']);
    this.#metadataOnly = type.includes('as=PartialObjectMetadata');
    if (columns && type.includes('as=Table')) {
      this.#table = (objects, metadata) => {
        const served = objects.map((object) => asServed(kind, object));
        return {
          ...toTable(columns, served, { includeObject: request.query.includeObject, now: clock.date() }),
          metadata,
        };
      };
    }
    try {
      this.matches = selection(kind, request);
    } catch (error) {
      throw new Failure(400, messageOf(error));
    }
  }

  /** An object as it is sent. All versions of a CRD share their objects. */
  object(object: JsonObject): JsonObject {
    if (this.#table) return this.#table([object], { resourceVersion: (object as Stored).metadata.resourceVersion });
    return this.#metadataOnly
      ? { ...this.#type, metadata: object.metadata }
      : { ...asServed(this.kind, object), ...this.#type };
  }

  /** A bookmark, which has no content to be given defaults. */
  bookmark(metadata: JsonObject): JsonObject {
    return this.#table?.([], metadata) ?? { ...this.#type, metadata };
  }

  /** A list as it is sent. The items of a built-in kind do not state their type. */
  list(objects: readonly Stored[], metadata: JsonObject): JsonObject {
    if (this.#table) return this.#table(objects, metadata);
    const untyped = this.kind.isCustom || this.#metadataOnly ? {} : { kind: undefined, apiVersion: undefined };
    const items = objects.map((object) => ({ ...this.object(object), ...untyped }));
    return { ...this.#type, kind: `${this.#type.kind}List`, metadata, items };
  }

  get #type(): { kind: string; apiVersion: string } {
    const { kind, apiVersion } = this.kind;
    return this.#metadataOnly ? { kind: 'PartialObjectMetadata', apiVersion: 'meta.k8s.io/v1' } : { kind, apiVersion };
  }
}

/** The first of the accepted types that is JSON: the object itself, or `as` one of these forms. */
function negotiate(accept: string, forms: readonly string[]): string {
  const isServed = (type: string): boolean =>
    /^\s*(application\/(json|\*)|\*\/\*)/.test(type) &&
    (!/\bas=/.test(type) || forms.some((form) => type.includes(`as=${form}`)));
  const type = accept.split(',').find(isServed);
  if (type === undefined) throw new Failure(406, 'The test server answers in application/json alone');
  return type;
}

function selection(kind: Kind, { namespace, query }: TestRequest): (object: Stored) => boolean {
  const labels = parseLabelSelector(query.labelSelector ?? '');
  const fields = parseFieldSelector(query.fieldSelector ?? '');
  const supported = ['metadata.name', ...(kind.namespaced ? ['metadata.namespace'] : []), ...(kind.fields ?? [])];
  for (const { field } of fields.requirements) {
    if (!supported.includes(field))
      throw new Error(`field label not supported: ${field}. The test server knows ${supported.join(', ')}`);
  }
  return (object) =>
    (namespace === undefined || object.metadata.namespace === namespace) &&
    labels.matches(object.metadata.labels ?? {}) &&
    fields.matches(object);
}
