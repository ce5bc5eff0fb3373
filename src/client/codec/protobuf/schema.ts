// Reads the generated table, which gives each struct as its fields in JSON's order:
//
//   '2 containers []Container, 5 activeDeadlineSeconds? *int, 41 hostnameOverride? *string @34.0-'
//
// A field is its number, its name in JSON, and its type much as Go writes it (`{}` is a map). `?` means that JSON
// leaves it out when it is empty. `@29.0-31.0` means from Kubernetes 1.29.0 up to, but not including, 1.31.0.
// `3 ...Name` is a struct that is nested on the wire, but whose fields are its parent's in JSON.
import { KINDS, type ServerVersion } from './coverage.js';
import { TABLE } from './table.js';
import { LENGTH_DELIMITED, tagOf, VARINT } from './wire.js';

const SCALARS = ['string', 'int', 'bool', 'bytes', 'time', 'microTime', 'quantity', 'intOrString', 'json'] as const;

/** A type that is not a struct in JSON. */
export type Scalar = (typeof SCALARS)[number];

/** One field of a message. */
export interface Field {
  readonly name: string;
  /** Its place among the keys of the object. */
  readonly index: number;
  /** Go sends a `value` and an `inline` struct even if it is zero, and the others only if they hold something. */
  readonly form: 'value' | 'inline' | 'pointer' | 'list' | 'map';
  readonly type: Scalar | Struct;
  /** Whether JSON leaves out a zero that is on the wire. */
  readonly omitsZero: boolean;
}

/** A message on the wire, and the object that it is in JSON. An inline struct has the object of its parent. */
export interface Struct {
  readonly id: string;
  /** The fields by their tag, which is a number and a wire type. */
  readonly fields: readonly (Field | undefined)[];
  /** How many of them are always sent. */
  readonly alwaysSent: number;
  readonly keys: readonly string[];
  /** What JSON has under each key if the field is not on the wire: `null`, or `undefined` for no such key. */
  readonly defaults: readonly unknown[];
}

const FORMS: Readonly<Record<string, Field['form']>> = {
  '': 'value',
  '...': 'inline',
  '*': 'pointer',
  '[]': 'list',
  '{}': 'map',
};
const FIELD = /^(\d+) (?:(\w+)(\??) )?(\.\.\.|\*|\[\]|\{\}|)([\w.]+)(?: @([\d.]+)-([\d.]*))?$/;

/** The structs of one version of Kubernetes. */
export class Schema {
  readonly #version: ServerVersion;
  readonly #structs = new Map<string, Struct>();

  constructor(version: ServerVersion) {
    this.#version = version;
  }

  /** The struct of a kind, if the table has it. Its objects begin with their type, which the wire has elsewhere. */
  kind(apiVersion: string, kind: string): Struct | undefined {
    const key = `${apiVersion} ${kind}`;
    const id = KINDS[key];
    if (id === undefined) return undefined;
    return this.#structs.get(key) ?? this.#keep(key, this.#compile(id, ['kind', 'apiVersion'], [kind, apiVersion]));
  }

  /** The struct that the table has under `id`. */
  struct(id: string): Struct {
    return this.#structs.get(id) ?? this.#keep(id, this.#compile(id, [], []));
  }

  #isBefore(release: string): boolean {
    const [minor = 0, patch = 0] = release.split('.').map(Number);
    return (this.#version.minor - minor || this.#version.patch - patch) < 0;
  }

  #keep(key: string, struct: Struct): Struct {
    this.#structs.set(key, struct);
    return struct;
  }

  /** Appends the struct's own keys and defaults to those that are given. */
  #compile(id: string, keys: string[], defaults: unknown[]): Struct {
    const fields: (Field | undefined)[] = [];
    let alwaysSent = 0;
    for (const text of TABLE[id]?.split(', ') ?? []) {
      const [, number, name = '', optional, prefix = '', typeName = '', since, until] = FIELD.exec(text) ?? [];
      const form = FORMS[prefix];
      if (!number || !form || (since && this.#isBefore(since)) || (until && !this.#isBefore(until))) continue;

      const index = keys.length;
      const scalar = SCALARS.find((known) => known === typeName);
      const type = form === 'inline' ? this.#compile(typeName, keys, defaults) : (scalar ?? this.struct(typeName));
      if (form !== 'inline') {
        keys.push(name);
        defaults.push(optional ? undefined : null);
      }
      if (form === 'value' || form === 'inline') alwaysSent++;
      const wireType = form !== 'map' && (type === 'int' || type === 'bool') ? VARINT : LENGTH_DELIMITED;
      fields[tagOf(Number(number), wireType)] = { name, index, form, type, omitsZero: !!optional && form === 'value' };
    }
    return { id, fields: Array.from(fields), alwaysSent, keys, defaults };
  }
}
