// Turns the bytes of a message into the object that the server's JSON would have given, deeply frozen.
//
// Each message is read beside a similar object, `like`, and whatever is equal in the two is taken from that. For a change,
// `like` is the version in the cache. Otherwise it is the previous object of the response, whose bytes are still at hand,
// so that fields with the same bytes need not be read at all.
import { KubeError } from '../../../base/errors/index.js';
import { isObject, type JsonObject } from '../../../base/formats/index.js';
import { Comparison } from '../comparison.js';
import { emptyObject, setKey } from '../objects.js';
import { readText, ScalarReader } from './scalars.js';
import type { Field, Struct } from './schema.js';
import { Cursor, expect, tagOf } from './wire.js';

const MAP_VALUE = tagOf(2);
const NO_BYTES = new Cursor(Buffer.alloc(0));

/**
 * Reads the objects of one response, and is of no use after an error.
 * Throughout, `likeAt` to `likeEnd` are the bytes that `like` was read from, or empty if they are not known.
 */
export class ObjectReader {
  readonly #scalars = new ScalarReader();
  readonly #comparison = new Comparison();
  /** The values of the objects and lists that are under way. An array for each would be a third of all garbage. */
  readonly #stack: unknown[] = [];
  #top = 0;
  #wire = NO_BYTES;
  #likeWire = NO_BYTES;
  #lastStruct: Struct | undefined;
  #lastObject: object | undefined;

  /** Throws `PROTOCOL` unless every byte is accounted for. `previousVersion` must be deeply frozen. */
  read(struct: Struct, bytes: Buffer, previousVersion?: unknown): object {
    this.#likeWire = this.#wire;
    this.#wire = new Cursor(bytes);
    this.#comparison.next(bytes);
    this.#lastObject =
      struct === this.#lastStruct && !previousVersion
        ? this.#readStruct(struct, bytes.length, this.#lastObject, 0, this.#likeWire.bytes.length)
        : this.#readStruct(struct, bytes.length, previousVersion, 0, 0);
    this.#lastStruct = struct;
    return this.#lastObject;
  }

  #readStruct(struct: Struct, end: number, like: unknown, likeAt: number, likeEnd: number): object {
    const { keys, defaults } = struct;
    const stack = this.#stack;
    const base = this.#top;
    for (let index = 0; index < defaults.length; index++) stack[base + index] = defaults[index];
    this.#top += defaults.length;
    const likeObject = isObject(like) ? like : undefined;
    this.#readFields(struct, base, end, likeObject, likeAt, likeEnd);
    this.#top = base;
    // Where the bytes of `like` are known, an equal part has been skipped and never gets here.
    const isEqual = likeObject && likeAt === likeEnd && holds(likeObject, keys, stack, base);
    return isEqual ? likeObject : objectOf(keys, stack, base);
  }

  /** Go writes fields in the order of their numbers, so those of the two messages can be walked side by side. */
  #readFields(
    struct: Struct,
    base: number,
    end: number,
    like: JsonObject | undefined,
    likeAt: number,
    likeEnd: number,
  ): void {
    const wire = this.#wire;
    let lastTag = 0;
    let missing = struct.alwaysSent;
    while (wire.at < end) {
      const tag = wire.uint();
      const field = struct.fields[tag];
      if (!field) throw new KubeError('PROTOCOL', `field ${tag >> 3} of ${struct.id} is unknown`);
      expect(tag > lastTag);
      lastTag = tag;
      const { form, name } = field;
      if (form === 'value' || form === 'inline') missing--;
      if (field.omitsZero && wire.bytes[wire.at] === 0) {
        wire.at++;
        continue;
      }

      // The same field of `like` will be the bytes from `likeStart` to `likeAt`.
      let likeStart = likeAt;
      if (likeAt < likeEnd) {
        likeStart = this.#likeWire.seek(tag, likeAt, likeEnd);
        likeAt = this.#likeWire.seek(tag + 1, likeStart, likeEnd);
      }
      if (form === 'inline') {
        const likeContent = this.#contentOf(likeStart, likeAt);
        this.#readFields(field.type as Struct, base, wire.endOfValue(end), like, likeContent, likeAt);
        continue;
      }
      let value = like?.[name];
      if (!this.#skipIfSame(tag, likeStart, likeAt, end, form === 'list' || form === 'map')) {
        if (form === 'list') value = this.#readList(field, tag, end, value, likeStart, likeAt);
        else if (form === 'map') value = this.#readMap(field, tag, end, value);
        else value = this.#readValue(field, end, value, likeStart, likeAt);
      }
      if (value || !field.omitsZero) this.#stack[base + field.index] = value;
    }
    expect(wire.at === end && missing === 0);
  }

  /** A list is a run of fields with one tag. The first tag has been read. */
  #readList(field: Field, tag: number, end: number, like: unknown, likeAt: number, likeEnd: number): unknown {
    const wire = this.#wire;
    const likeWire = this.#likeWire;
    const likes: readonly unknown[] = Array.isArray(like) ? like : [];
    const base = this.#top;
    let isEqual = true;
    do {
      const likeStart = (likeWire.at = likeAt);
      if (likeAt < likeEnd) likeAt = likeWire.skipValue(likeWire.uint(), likeEnd);
      const likeItem = likes[this.#top - base];
      const isSame = this.#skipIfSame(tag, likeStart, likeAt, end, false);
      const item = isSame ? likeItem : this.#readValue(field, end, likeItem, likeStart, likeAt);
      isEqual &&= item === likeItem;
      this.#stack[this.#top++] = item;
    } while (wire.skipTag(tag, end));
    const top = this.#top;
    this.#top = base;
    return isEqual && top - base === likes.length ? likes : Object.freeze(this.#stack.slice(base, top));
  }

  /** A map is a run of messages, each of a key and a value. The first tag has been read. */
  #readMap(field: Field, tag: number, end: number, like: unknown): object {
    const wire = this.#wire;
    const likeObject = isObject(like) ? like : {};
    const likeKeys = Object.keys(likeObject);
    const stack = this.#stack;
    const base = this.#top;
    let size = 0;
    let isEqual = true;
    do {
      const entryEnd = wire.endOfValue(end);
      const key = readText(wire, wire.enter(1, entryEnd), likeKeys[size]);
      expect(wire.skipTag(MAP_VALUE, entryEnd));
      const value = this.#readValue(field, entryEnd, likeObject[key], 0, 0);
      expect(wire.at === entryEnd);
      isEqual &&= key === likeKeys[size] && value === likeObject[key];
      stack[this.#top++] = key;
      stack[this.#top++] = value;
      size++;
    } while (wire.skipTag(tag, end));
    this.#top = base;
    if (isEqual && size === likeKeys.length) return likeObject;

    const map = emptyObject(size);
    for (let at = base; at < base + 2 * size; at += 2) setKey(map, stack[at] as string, stack[at + 1]);
    return Object.freeze(map);
  }

  /** Reads what follows a tag. The bytes of `like` include its tag. */
  #readValue({ type }: Field, limit: number, like: unknown, likeAt: number, likeEnd: number): unknown {
    const wire = this.#wire;
    // If its bytes are known to differ, then so does the value.
    if (typeof type === 'string') return this.#scalars.read(type, wire, limit, likeAt < likeEnd ? undefined : like);
    return this.#readStruct(type, wire.endOfValue(limit), like, this.#contentOf(likeAt, likeEnd), likeEnd);
  }

  /** Where the content of one of `like`'s fields begins, after its tag and length. */
  #contentOf(likeAt: number, likeEnd: number): number {
    if (likeAt === likeEnd) return likeEnd;
    const likeWire = this.#likeWire;
    likeWire.at = likeAt;
    likeWire.uint();
    likeWire.uint();
    return likeWire.at;
  }

  /**
   * Moves past the field whose tag has just been read, if it has the bytes of `like`'s. Equal bytes have equal lengths
   * in them, so it ends where that one does, except that a run may go on.
   */
  #skipIfSame(tag: number, likeAt: number, likeEnd: number, limit: number, isRun: boolean): boolean {
    const wire = this.#wire;
    const valueAt = wire.at;
    const tagBytes = tag < 0x80 ? 1 : 2;
    const start = valueAt - tagBytes;
    const end = start + likeEnd - likeAt;
    if (end === start || end > limit || !this.#comparison.matches(start, likeAt, end - start)) return false;
    wire.at = end;
    if (!isRun || !wire.skipTag(tag, limit)) return true;
    wire.at = valueAt;
    return false;
  }
}

/** Whether `object` has just those of `keys` that have a value, in their order, and with those very values. */
function holds(object: JsonObject, keys: readonly string[], values: readonly unknown[], base: number): boolean {
  let index = 0;
  for (const key in object) {
    while (index < keys.length && values[base + index] === undefined) index++;
    if (index === keys.length || key !== keys[index] || object[key] !== values[base + index++]) return false;
  }
  while (index < keys.length && values[base + index] === undefined) index++;
  return index === keys.length;
}

function objectOf(keys: readonly string[], values: readonly unknown[], base: number): object {
  let size = 0;
  for (let index = 0; index < keys.length; index++) if (values[base + index] !== undefined) size++;
  const object = emptyObject(size);
  for (let index = 0; index < keys.length; index++) {
    const value = values[base + index];
    if (value !== undefined) object[keys[index] as string] = value;
  }
  return Object.freeze(object);
}
