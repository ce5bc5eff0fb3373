// Turns the bytes of a message into the object that the server's JSON would have given, deeply frozen.
//
// Each message is read beside a similar object, `like`, and whatever is equal in the two is taken from that. If its
// bytes are at hand too, as those of the previous item of a list are, then fields with the same bytes are not read at all.
import { KubeError } from '../../errors/index.js';
import { isObject, type JsonObject } from '../../formats/index.js';
import { Comparison } from '../comparison.js';
import { emptyObject, frozenObject } from '../objects.js';
import { readText, type ScalarReader } from './scalars.js';
import type { Field, Struct } from './schema.js';
import { Cursor, expect } from './wire.js';

/** A deeply frozen object to take parts from. If there are `bytes`, it is exactly what they were read as. */
export interface Like {
  readonly object: unknown;
  readonly bytes?: Buffer;
}

const NO_BYTES = Buffer.alloc(0);

/** Reads one message. Throughout, `likeAt` to `likeEnd` are the bytes of `like`, and empty if they are not known. */
export class MessageReader {
  readonly #wire: Cursor;
  readonly #like: unknown;
  readonly #likeWire: Cursor;
  readonly #comparison: Comparison;
  readonly #scalars: ScalarReader;

  constructor(bytes: Buffer, like: Like | undefined, scalars: ScalarReader) {
    this.#wire = new Cursor(bytes);
    this.#like = like?.object;
    this.#likeWire = new Cursor(like?.bytes ?? NO_BYTES);
    this.#comparison = new Comparison(bytes, this.#likeWire.bytes);
    this.#scalars = scalars;
  }

  /** Throws `PROTOCOL` unless every byte is accounted for. */
  read(struct: Struct): object {
    return this.#readStruct(struct, this.#wire.bytes.length, this.#like, 0, this.#likeWire.bytes.length);
  }

  #readStruct(struct: Struct, end: number, like: unknown, likeAt: number, likeEnd: number): object {
    const likeObject = isObject(like) ? like : undefined;
    const values = struct.defaults.slice();
    this.#readFields(struct, values, end, likeObject, likeAt, likeEnd);
    return likeObject && holds(likeObject, struct.keys, values) ? likeObject : objectOf(struct.keys, values);
  }

  /** Go writes fields in the order of their numbers, so those of the two messages can be walked side by side. */
  #readFields(
    struct: Struct,
    values: unknown[],
    end: number,
    like: JsonObject | undefined,
    likeAt: number,
    likeEnd: number,
  ): void {
    const wire = this.#wire;
    const likeWire = this.#likeWire;
    let lastTag = 0;
    let missing = struct.alwaysSent;
    while (wire.at < end) {
      const start = wire.at;
      const tag = wire.uint();
      const field = struct.fields[tag];
      if (!field) throw new KubeError('PROTOCOL', `field ${tag >> 3} of ${struct.id} is unknown`);
      expect(tag > lastTag);
      lastTag = tag;
      const { form, name, index } = field;
      if (form === 'value' || form === 'inline') missing--;
      if (field.omitsZero && wire.bytes[wire.at] === 0) {
        wire.at++;
        continue;
      }

      // A list or a map is a run of fields with one tag.
      const isRun = form === 'list' || form === 'map';
      const valueAt = wire.at;
      const fieldEnd = isRun ? wire.seek(tag + 1, start, end) : wire.skipValue(tag, end);
      const likeStart = likeAt < likeEnd ? likeWire.seek(tag, likeAt, likeEnd) : likeAt;
      if (likeStart < likeEnd) likeAt = likeWire.seek(tag + 1, likeStart, likeEnd);
      else likeAt = likeStart;

      if (form === 'inline') {
        wire.at = valueAt;
        const likeContent = this.#contentOf(likeStart, likeAt);
        this.#readFields(field.type as Struct, values, wire.endOfValue(end), like, likeContent, likeAt);
      } else if (this.#isSame(start, fieldEnd, likeStart, likeAt)) {
        values[index] = like?.[name];
      } else if (isRun) {
        wire.at = start;
        values[index] =
          form === 'list'
            ? this.#readList(field, tag, fieldEnd, like?.[name], likeStart, likeAt)
            : this.#readMap(field, tag, fieldEnd, like?.[name]);
      } else {
        wire.at = valueAt;
        const value = this.#readValue(field, end, like?.[name], likeStart, likeAt);
        if (value || !field.omitsZero) values[index] = value;
      }
    }
    expect(wire.at === end && missing === 0);
  }

  #readList(field: Field, tag: number, end: number, like: unknown, likeAt: number, likeEnd: number): unknown {
    const wire = this.#wire;
    const likeWire = this.#likeWire;
    const likes: readonly unknown[] = Array.isArray(like) ? like : [];
    const items: unknown[] = [];
    let isEqual = true;
    while (wire.at < end) {
      const start = wire.at;
      expect(wire.uint() === tag);
      const valueAt = wire.at;
      const likeStart = (likeWire.at = likeAt);
      if (likeAt < likeEnd) likeAt = likeWire.skipValue(likeWire.uint(), likeEnd);
      const likeItem = likes[items.length];
      let item = likeItem;
      if (!this.#isSame(start, wire.skipValue(tag, end), likeStart, likeAt)) {
        wire.at = valueAt;
        item = this.#readValue(field, end, likeItem, likeStart, likeAt);
      }
      isEqual &&= item === likeItem;
      items.push(item);
    }
    // The copy has no room to spare, unlike an array that has grown.
    return isEqual && items.length === likes.length ? likes : Object.freeze(items.slice());
  }

  #readMap(field: Field, tag: number, end: number, like: unknown): object {
    const wire = this.#wire;
    const likeObject = isObject(like) ? like : {};
    const likeKeys = Object.keys(likeObject);
    const members: unknown[] = [];
    let isEqual = true;
    while (wire.at < end) {
      expect(wire.uint() === tag);
      const entryEnd = wire.endOfValue(end);
      const likeKey = likeKeys[members.length / 2];
      const key = readText(wire, wire.enter(1, entryEnd), likeKey);
      const likeValue = likeObject[key];
      expect(wire.uint() === MAP_VALUE);
      const value = this.#readValue(field, entryEnd, likeValue, 0, 0);
      expect(wire.at === entryEnd);
      isEqual &&= key === likeKey && value === likeValue;
      members.push(key, value);
    }
    return isEqual && members.length === 2 * likeKeys.length ? likeObject : frozenObject(members);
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

  #isSame(start: number, end: number, likeAt: number, likeEnd: number): boolean {
    return end - start === likeEnd - likeAt && this.#comparison.matches(start, likeAt, end - start);
  }
}

const MAP_VALUE = 0x12;

/** Whether `object` has just those of `keys` that have a value, in their order, and with those very values. */
function holds(object: JsonObject, keys: readonly string[], values: readonly unknown[]): boolean {
  let index = 0;
  for (const key in object) {
    while (index < keys.length && values[index] === undefined) index++;
    if (index === keys.length || key !== keys[index] || object[key] !== values[index++]) return false;
  }
  while (index < keys.length && values[index] === undefined) index++;
  return index === keys.length;
}

function objectOf(keys: readonly string[], values: readonly unknown[]): object {
  let size = 0;
  for (let index = 0; index < keys.length; index++) if (values[index] !== undefined) size++;
  const object = emptyObject(size);
  for (let index = 0; index < keys.length; index++) {
    if (values[index] !== undefined) object[keys[index] as string] = values[index];
  }
  return Object.freeze(object);
}
