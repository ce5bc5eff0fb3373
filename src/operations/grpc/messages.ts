import { createHash } from 'node:crypto';
import type { Root } from 'protobufjs';
import { isObject, type JsonObject } from '../../base/formats/index.js';
import type { ResourceSelector, SchemaSelector } from '../objects/index.js';
import type { DesiredObject, FunctionRequest, FunctionResponse, FunctionResult } from '../pipeline/index.js';

/**
 * The parts of Crossplane's RunFunction messages that Operations use, in a form that is the same on the wire. A map is
 * a list of entries, so that any key is safe. A Struct is bytes, so that the decoder's limit on nesting is never met.
 */
export const PROTO = `
  syntax = "proto3";

  message Request {
    message Meta { string tag = 1; repeated int32 capabilities = 2; }
    message Resources { repeated Resource items = 1; }
    message Required { string key = 1; Resources value = 2; }
    message Datum { string key = 1; bytes value = 2; }
    message Data { repeated Datum data = 1; }
    message Credentials { Data credentialData = 1; }
    message Credential { string key = 1; Credentials value = 2; }
    message Schema { optional bytes openapiV3 = 1; }
    message RequiredSchema { string key = 1; Schema value = 2; }

    Meta meta = 1;
    State desired = 3;
    optional bytes input = 4;
    optional bytes context = 5;
    repeated Required extraResources = 6;
    repeated Credential credentials = 7;
    repeated Required requiredResources = 8;
    repeated RequiredSchema requiredSchemas = 9;
  }

  message Response {
    message Result { int32 severity = 1; string message = 2; }
    message Label { string key = 1; string value = 2; }
    message Labels { repeated Label labels = 1; }
    message Selector {
      string apiVersion = 1; string kind = 2; optional string name = 3; Labels matchLabels = 4; string namespace = 5;
    }
    message Requirement { string key = 1; Selector value = 2; }
    message Requirements {
      repeated Requirement extraResources = 1; repeated Requirement resources = 2; repeated Requirement schemas = 3;
    }

    State desired = 2;
    repeated Result results = 3;
    optional bytes context = 4;
    Requirements requirements = 5;
    optional bytes output = 7;
  }

  message Resource { bytes resource = 1; }
  message State { message Entry { string key = 1; Resource value = 2; } repeated Entry resources = 2; }

  message Struct { message Field { string key = 1; Value value = 2; } repeated Field fields = 1; }
  message List { repeated Value values = 1; }
  message Value {
    oneof kind { int32 null = 1; double number = 2; string string = 3; bool bool = 4; bytes struct = 5; bytes list = 6; }
  }
`;

type Entries<T> = readonly { readonly key: string; readonly value: T | null }[];

interface Value {
  readonly kind?: 'null' | 'number' | 'string' | 'bool' | 'struct' | 'list';
  readonly number: number;
  readonly string: string;
  readonly bool: boolean;
  readonly struct: Uint8Array;
  readonly list: Uint8Array;
}

interface Selector extends SchemaSelector {
  readonly name: string | null;
  readonly matchLabels: { readonly labels: Entries<string> } | null;
  readonly namespace: string;
}

interface Response {
  readonly desired: { readonly resources: Entries<{ readonly resource: Uint8Array }> } | null;
  readonly results: readonly { readonly severity: number; readonly message: string }[];
  readonly context: Uint8Array | null;
  readonly requirements: Readonly<Record<'extraResources' | 'resources' | 'schemas', Entries<Selector>>> | null;
  readonly output: Uint8Array | null;
}

/** CAPABILITIES, REQUIRED_RESOURCES, CREDENTIALS, CONDITIONS and REQUIRED_SCHEMAS. */
const CAPABILITIES = [1, 2, 3, 4, 5];
const SEVERITIES: Readonly<Record<number, FunctionResult['severity']>> = { 1: 'fatal', 2: 'warning', 3: 'normal' };
/** Marks a requirement from the deprecated `extra_resources`, whose function looks for the answer there too. */
const EXTRA = 'extra_resources/';

const toEntries = <T, U>(map: Readonly<Record<string, T>>, convert: (value: T) => U): Entries<U> =>
  Object.entries(map).map(([key, value]) => ({ key, value: convert(value) }));

const fromEntries = <T, U>(entries: Entries<T> | undefined, convert: (value: T) => U): Record<string, U> =>
  Object.fromEntries((entries ?? []).flatMap(({ key, value }) => (value === null ? [] : [[key, convert(value)]])));

/** Translates between a function's request and response and their bytes. */
export class Messages {
  readonly #types: Root;

  /** `types` is the parsed {@link PROTO}. */
  constructor(types: Root) {
    this.#types = types;
  }

  encodeRequest({ input, context, desired, required, schemas, credentials }: FunctionRequest): Buffer {
    const resource = (object: object): object => ({ resource: this.#encodeStruct(object) });
    const resources = toEntries(required, (objects) => ({ items: objects.map(resource) }));
    const request = {
      desired: { resources: toEntries(desired, resource) },
      input: input && this.#encodeStruct(input),
      context: this.#encodeStruct(context),
      requiredResources: resources.filter(({ key }) => !key.startsWith(EXTRA)),
      extraResources: resources
        .filter(({ key }) => key.startsWith(EXTRA))
        .map(({ key, value }) => ({ key: key.slice(EXTRA.length), value })),
      requiredSchemas: toEntries(schemas, (schema) => ({ openapiV3: schema && this.#encodeStruct(schema) })),
      credentials: toEntries(credentials, (data) => ({ credentialData: { data: toEntries(data, (bytes) => bytes) } })),
    };
    const body = this.#encode('Request', request);
    const tag = createHash('sha256').update(body).digest('hex');
    // Two messages one after the other read as one.
    return Buffer.concat([this.#encode('Request', { meta: { tag, capabilities: CAPABILITIES } }), body]);
  }

  decodeResponse(bytes: Uint8Array): FunctionResponse {
    const { desired, results, context, requirements, output } = this.#decode('Response', bytes) as Response;
    const extra = requirements?.extraResources.map(({ key, value }) => ({ key: EXTRA + key, value })) ?? [];
    return {
      // In this protocol, what a function leaves out is gone.
      desired: fromEntries(desired?.resources, ({ resource }) => this.#decodeStruct(resource) as DesiredObject),
      context: context ? this.#decodeStruct(context) : {},
      output: output ? this.#decodeStruct(output) : undefined,
      results: results.map(({ severity, message }) => ({ severity: SEVERITIES[severity] ?? 'warning', message })),
      requirements: fromEntries([...extra, ...(requirements?.resources ?? [])], toSelector),
      schemaRequirements: fromEntries(requirements?.schemas, ({ apiVersion, kind }) => ({ apiVersion, kind })),
    };
  }

  #encode(type: string, message: object): Uint8Array {
    return this.#types.lookupType(type).encode(message).finish();
  }

  #decode(type: string, bytes: Uint8Array): unknown {
    return this.#types.lookupType(type).decode(bytes);
  }

  #encodeStruct(object: object): Uint8Array {
    return this.#encode('Struct', { fields: toEntries(object as JsonObject, (value) => this.#toValue(value)) });
  }

  #toValue(value: unknown): object {
    if (isObject(value)) return { struct: this.#encodeStruct(value) };
    if (Array.isArray(value))
      return { list: this.#encode('List', { values: value.map((item) => this.#toValue(item)) }) };
    if (typeof value === 'boolean') return { bool: value };
    if (typeof value === 'number') return { number: value };
    return typeof value === 'string' ? { string: value } : { null: 0 };
  }

  #decodeStruct(bytes: Uint8Array): JsonObject {
    const { fields } = this.#decode('Struct', bytes) as { fields: Entries<Value> };
    return fromEntries(fields, (value) => this.#fromValue(value));
  }

  #fromValue(value: Value): unknown {
    if (value.kind === undefined || value.kind === 'null') return null;
    if (value.kind === 'struct') return this.#decodeStruct(value.struct);
    if (value.kind !== 'list') return value[value.kind];
    return (this.#decode('List', value.list) as { values: Value[] }).values.map((item) => this.#fromValue(item));
  }
}

function toSelector({ apiVersion, kind, namespace, name, matchLabels }: Selector): ResourceSelector {
  const labels = matchLabels ? fromEntries(matchLabels.labels, String) : undefined;
  return { apiVersion, kind, namespace: namespace || undefined, name: name ?? undefined, matchLabels: labels };
}
