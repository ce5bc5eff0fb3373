import { dirname, resolve } from 'node:path';
import { KubeError } from '../../../base/errors/index.js';
import { isObject, type JsonObject } from '../../../base/formats/index.js';

/** Where a configuration came from. */
export interface Origin {
  /** Its name in a message: `kubeconfig "/etc/kubeconfig"`. */
  readonly name: string;
  /** The file that its paths are relative to. Without one, they are relative to the working directory. */
  readonly file?: string;
  /** Whether it is not trusted with this machine's files. */
  readonly refusesFiles?: boolean;
}

/**
 * One map in a kubeconfig, read field by field. As in Go, `null` and empty text count as left out.
 * An error names the file and the field but never the value, which may be a credential.
 */
export class Fields {
  readonly #values: JsonObject;
  readonly #origin: Origin;
  readonly #path: string;

  constructor(values: unknown, origin: Origin, path = '') {
    this.#origin = origin;
    this.#path = path;
    if (values != null && !isObject(values)) throw this.invalid('', `must be a map, but is ${kindOf(values)}`);
    this.#values = values ?? {};
  }

  /** The names of the fields. */
  get keys(): string[] {
    return Object.keys(this.#values);
  }

  /** A field as it is, unchecked. */
  raw(key: string): unknown {
    const value = Object.hasOwn(this.#values, key) ? this.#values[key] : undefined;
    return value === null || value === '' ? undefined : value;
  }

  /** Whether any of these fields is set. */
  has(...keys: string[]): boolean {
    return keys.some((key) => this.raw(key) !== undefined);
  }

  text(key: string): string | undefined {
    return this.has(key) ? this.#asText(key, this.raw(key)) : undefined;
  }

  requiredText(key: string): string {
    const text = this.text(key);
    if (text === undefined) throw this.invalid(key, 'is missing');
    return text;
  }

  /** A path, made absolute. */
  path(key: string): string | undefined {
    const path = this.text(key);
    return path && resolve(dirname(this.#origin.file ?? '.'), path);
  }

  /** The path of a file that is to be read. */
  file(key: string): string | undefined {
    if (!this.has(key) || !this.#origin.refusesFiles) return this.path(key);
    throw this.invalid(key, 'names a file on this machine. Put its content in the kubeconfig, or pass allowFiles');
  }

  flag(key: string): boolean {
    const value = this.raw(key) ?? false;
    if (typeof value === 'boolean') return value;
    throw this.invalid(key, `must be true or false, without quotes, but is ${kindOf(value)}`);
  }

  map(key: string): Fields {
    return new Fields(this.raw(key), this.#origin, this.#pathTo(key));
  }

  maps(key: string): Fields[] {
    return this.#list(key).map((item, index) => new Fields(item, this.#origin, this.#pathTo(`${key}[${index}]`)));
  }

  texts(key: string): string[] {
    return this.#list(key).map((item, index) => this.#asText(`${key}[${index}]`, item ?? ''));
  }

  /** A field's place, as a message names it. */
  locate(key: string): string {
    return `${this.#pathTo(key) || 'the content'} of ${this.#origin.name}`;
  }

  /** The error for a field that has a `problem`, such as `is missing`. */
  invalid(key: string, problem: string): KubeError {
    return new KubeError('INVALID_CONFIG', `Invalid ${this.#origin.name}: ${this.#pathTo(key) || 'it'} ${problem}`);
  }

  #list(key: string): unknown[] {
    const value = this.raw(key) ?? [];
    if (Array.isArray(value)) return value;
    throw this.invalid(key, `must be a list, but is ${kindOf(value)}`);
  }

  #asText(key: string, value: unknown): string {
    if (typeof value === 'string') return value;
    const cure = typeof value === 'object' ? '' : '. Put it in quotes';
    throw this.invalid(key, `must be text, but is ${kindOf(value)}${cure}`);
  }

  #pathTo(key: string): string {
    return [this.#path, key].filter(Boolean).join('.');
  }
}

function kindOf(value: unknown): string {
  if (typeof value === 'string') return 'text';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return `a ${typeof value}`;
}
