// Turns parsed YAML into the JSON values that kubectl makes of it. Its parser keeps part of YAML 1.1: `yes` is true and
// `0644` is octal, but dates and `12:30` are text.
import { isAlias, isMap, isScalar, type Alias, type ParsedNode, type Scalar, type YAMLMap, type YAMLSeq } from 'yaml';
import { isInexact, nearestInt64 } from './integers.js';
import { isObject, isPlain, type JsonObject } from './json.js';

/** How much the aliases of one text may add to it. A server takes at most 3 MB in one request. */
const MAX_ALIAS_MEGABYTES = 10;
/** About what JSON spends on the quotes, brackets and commas around one key or value. */
const PUNCTUATION_BYTES = 4;

/** Reads the documents of one text. */
export class ValueReader {
  readonly #invalid: (offset: number, problem: string) => Error;
  readonly #bigints: boolean;
  readonly #anchors = new Map<string, { readonly value: unknown; readonly bytes: number }>();
  /** The items that were read ahead, by the offset of their list. */
  readonly #ahead = new Map<number, unknown[]>();
  /** The size of all that was read, with aliases expanded, and the aliases' share of it. */
  #bytes = 0;
  #aliasBytes = 0;

  constructor(invalid: (offset: number, problem: string) => Error, bigints: boolean) {
    this.#invalid = invalid;
    this.#bigints = bigints;
  }

  /** The value of a document. */
  read(contents: ParsedNode | null): unknown {
    const before = this.#aliasBytes;
    this.#anchors.clear();
    const value = this.#value(contents);
    // So far an alias shares its anchor's value. A caller who changes the one must not change the other.
    return this.#aliasBytes === before ? value : deepCopy(value);
  }

  /** Reads the first items of a list that is still being parsed. They come before those that it has in the end. */
  readAhead(list: YAMLSeq.Parsed): void {
    this.#ahead.set(list.range[0], this.#list(list));
  }

  #list({ items, range: [offset] }: YAMLSeq.Parsed): unknown[] {
    const values = this.#ahead.get(offset) ?? [];
    this.#ahead.delete(offset);
    for (const item of items) values.push(this.#value(item));
    return values;
  }

  #value(node: ParsedNode | null): unknown {
    if (node === null) return null;
    if (isAlias(node)) return this.#alias(node);
    const before = this.#bytes;
    this.#bytes += PUNCTUATION_BYTES;
    let value: unknown;
    if (isScalar(node)) value = this.#scalar(node);
    else if (isMap(node)) value = this.#map(node);
    else value = this.#list(node);
    if (node.anchor) this.#anchors.set(node.anchor, { value, bytes: this.#bytes - before });
    return value;
  }

  #alias({ source, range: [offset] }: Alias.Parsed): unknown {
    const anchor = this.#anchors.get(source);
    if (!anchor) {
      throw this.#invalid(offset, 'an alias refers to nothing, or to itself. Put text that starts with * in quotes');
    }
    this.#bytes += anchor.bytes;
    this.#aliasBytes += anchor.bytes;
    if (this.#aliasBytes > MAX_ALIAS_MEGABYTES * 1e6) {
      throw this.#invalid(offset, `the aliases expand to more than ${MAX_ALIAS_MEGABYTES} MB`);
    }
    return anchor.value;
  }

  #scalar({ source, tag, type, range: [offset] }: Scalar.Parsed): unknown {
    this.#bytes += source.length;
    if (tag === 'tag:yaml.org,2002:binary') return Buffer.from(source, 'base64').toString();
    const isTyped = tag ? /^tag:yaml.org,2002:(null|bool|int|float)$/.test(tag) : type === 'PLAIN';
    if (!isTyped) return source;
    if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(source)) {
      throw this.#invalid(offset, 'JSON has no number for infinity or NaN. Put it in quotes');
    }
    const value = typed(source);
    return typeof value === 'bigint' && !this.#bigints ? Number(value) : value;
  }

  /** Of two equal keys the last counts, also when `<<` brings it in. */
  #map({ items }: YAMLMap.Parsed): JsonObject {
    const entries: [string, unknown][] = [];
    for (const pair of items) {
      const [offset] = pair.key.range;
      const [key, value] = [this.#value(pair.key), this.#value(pair.value)];
      const written = isScalar(pair.key) ? pair.key : undefined;
      if (written?.type === 'PLAIN' && key === '<<') {
        // In a list of maps to merge, the first counts.
        for (const merged of [value].flat().reverse()) {
          if (!isObject(merged)) throw this.#invalid(offset, '"<<" merges what is not a map');
          for (const entry of Object.entries(merged)) entries.push(entry);
        }
      } else if (written || typeof key === 'string') {
        // A key stays as it is written. kubectl turns the keys `y` and `on` into "true", which nobody means.
        entries.push([written?.source ?? String(key), value]);
      } else {
        throw this.#invalid(offset, 'a key is not text. If this is a template, render it first');
      }
    }
    return Object.fromEntries(entries);
  }
}

/** What a scalar without quotes means. */
function typed(text: string): unknown {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/.test(text)) return false;
  if (!/^[-+.\d]/.test(text)) return text;

  const digits = text.replaceAll('_', '').replace(/^[-+]/, '');
  if (!/^(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i.test(digits)) return text;
  const literal = digits.replace(/^0(?=[0-7]+$)/, '0o');
  const size = Number(literal);
  // A commit hash such as 1234e567 is too large for a number, and so is text.
  if (size === Infinity) return text;
  const isNegative = text.startsWith('-');
  if (!isInexact(size)) return isNegative ? 0 - size : size;
  return nearestInt64(BigInt(/^(0[xob].*|\d+)$/i.test(literal) ? literal : size) * (isNegative ? -1n : 1n));
}

/** A copy in which no two places share an array or object. It takes any depth. */
function deepCopy(value: unknown): unknown {
  const root = { value };
  const copies: object[] = [root];
  for (const parent of copies as JsonObject[]) {
    for (const [key, child] of Object.entries(parent)) {
      if (isPlain(child)) copies.push((parent[key] = Array.isArray(child) ? child.slice() : { ...child }));
    }
  }
  return root.value;
}
