// Writes objects in protobuf as kube-apiserver does, for the servers that tests and the benchmark play.
// It goes by the library's own table, so only a real server can show that the table is right.
import { Schema, type Field, type Struct } from '../../src/client/codec/protobuf/schema.js';

export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

const schema = new Schema({ minor: 34, patch: 3 });

// Bytes are held as latin1 text, which is far cheaper to join than buffers are.
const utf8 = (text: string) => (/[^ -~]/.test(text) ? Buffer.from(text).toString('latin1') : text);
const toBuffer = (bytes: string) => Buffer.from(bytes, 'latin1');

function varint(value: number | bigint): string {
  if (typeof value === 'number' && value >= 0 && value < 2 ** 31) {
    return value < 0x80 ? String.fromCharCode(value) : String.fromCharCode((value & 0x7f) | 0x80) + varint(value >> 7);
  }
  const rest = BigInt.asUintN(64, BigInt(value));
  return rest < 0x80n ? varint(Number(rest)) : String.fromCharCode(Number(rest & 0x7fn) | 0x80) + varint(rest >> 7n);
}

const intField = (number: number, value: number | bigint) => varint(number << 3) + varint(value);
const bytesField = (number: number, bytes: string) => varint((number << 3) | 2) + varint(bytes.length) + bytes;

function valueField(number: number, type: Field['type'], value): string {
  if (type === 'int') return intField(number, value ?? 0);
  if (type === 'bool') return intField(number, value ? 1 : 0);
  return bytesField(number, contentOf(type, value));
}

function contentOf(type: Exclude<Field['type'], 'int' | 'bool'>, value): string {
  switch (type) {
    case 'string':
      return utf8(value ?? '');
    case 'bytes':
      return atob(value ?? '');
    case 'quantity':
      return bytesField(1, value ?? '0');
    case 'json':
      return bytesField(1, utf8(JSON.stringify(value)));
    case 'intOrString': {
      const isText = typeof value === 'string';
      return intField(1, +isText) + intField(2, isText ? 0 : (value ?? 0)) + bytesField(3, isText ? utf8(value) : '');
    }
    case 'time':
    case 'microTime':
      if (!value) return '';
      return intField(1, Math.floor(Date.parse(value) / 1000)) + intField(2, 1000 * Number(value.slice(20, -1)));
    default:
      return message(type, value ?? {});
  }
}

function message({ fields }: Struct, object): string {
  let bytes = '';
  for (let tag = 0; tag < fields.length; tag += 2) {
    const field = fields[tag];
    if (!field) continue;
    const { form, type } = field;
    const [number, value] = [tag >> 3, form === 'inline' ? object : object[field.name]];
    if (form === 'value' || form === 'inline') bytes += valueField(number, type, value);
    else if (value === undefined || value === null) continue;
    else if (form === 'pointer') bytes += valueField(number, type, value);
    else if (form === 'list') for (const item of value) bytes += valueField(number, type, item);
    else
      for (const key in value) bytes += bytesField(number, bytesField(1, utf8(key)) + valueField(2, type, value[key]));
  }
  return bytes;
}

/** An object as a list holds it. With `unknownField`, it ends with a field of that number. */
export function encodeObject(object, unknownField?: number): Buffer {
  const bytes = message(schema.kind(object.apiVersion, object.kind)!, object);
  return toBuffer(unknownField ? bytes + bytesField(unknownField, 'new') : bytes);
}

/** The parts of a body. */
function envelope({ apiVersion, kind }, content: Buffer[]): Buffer[] {
  const length = content.reduce((sum, part) => sum + part.length, 0);
  const type = bytesField(1, bytesField(1, apiVersion) + bytesField(2, kind));
  return [toBuffer(`k8s\0${type}\x12${varint(length)}`), ...content, toBuffer(bytesField(3, '') + bytesField(4, ''))];
}

/** The body of a response that is one object, such as a Status. */
export const encodeBody = (object) => Buffer.concat(envelope(object, [encodeObject(object)]));

/** The parts of a list's body, for objects of one type that are encoded already. */
export function encodeList({ apiVersion, kind }, metadata: object, items: readonly Buffer[]): Buffer[] {
  const head = toBuffer(bytesField(1, message(schema.struct('meta.ListMeta'), metadata)));
  const content = items.flatMap((item) => [toBuffer(`\x12${varint(item.length)}`), item]);
  return envelope({ apiVersion, kind: `${kind}List` }, [head, ...content]);
}

/** One frame of a watch. Given `encoded`, `object` need only have its type. */
export function encodeEvent(type: string, object, encoded = encodeObject(object)): Buffer {
  const body = Buffer.concat(envelope(object, [encoded])).toString('latin1');
  const frame = toBuffer(`size${bytesField(1, type)}${bytesField(2, bytesField(1, body))}`);
  frame.writeUInt32BE(frame.length - 4);
  return frame;
}
