// Kubernetes' framing of protobuf. A body is four magic bytes and an envelope, which holds the type and then the
// object or list. A watch is a run of frames, each a length and an event, and each event holds such a body.
import { KubeError } from '../../../base/errors/index.js';
import type { Decoded, DecodeOptions, Decoder } from '../decoder.js';
import { MEDIA_TYPE, type ServerVersion } from './coverage.js';
import { Input } from './input.js';
import { ObjectReader } from './reader.js';
import { readText } from './scalars.js';
import { Schema, type Struct } from './schema.js';
import { Cursor, expect, tagOf } from './wire.js';

/** The numbers of the fields in the messages of the framing. */
const ENVELOPE = { type: 1, content: 2, contentEncoding: 3, contentType: 4 };
const TYPE = { apiVersion: 1, kind: 2 };
const LIST = { metadata: 1, item: 2 };
const EVENT = { type: 1, object: 2 };
const RAW_EXTENSION = { body: 1 };
const OBJECT = { metadata: 1 };
const METADATA = { name: 1, namespace: 3 };

const MAGIC = Buffer.from('k8s\0');
/** The envelope ends with a content encoding and a content type, which the server leaves empty. */
const TRAILER = Buffer.from([tagOf(ENVELOPE.contentEncoding), 0, tagOf(ENVELOPE.contentType), 0]);

const schemas = new Map<string, Schema>();

/**
 * The decoder for the protobuf of one version. It gives exactly what that server's JSON would, deeply frozen,
 * or else throws `PROTOCOL`.
 */
export function protobufDecoder(version: ServerVersion, maxFrameBytes: number): Decoder {
  const release = `${version.minor}.${version.patch}`;
  const schema = schemas.get(release) ?? new Schema(version);
  schemas.set(release, schema);
  return {
    mediaType: MEDIA_TYPE,

    value(body) {
      const { struct, bytes } = readEnvelope(new Cursor(body), schema);
      return new ObjectReader().read(struct, bytes);
    },

    async list(body, onItem) {
      const input = new Input(body, maxFrameBytes);
      const { apiVersion, kind } = await openEnvelope(input);
      expect(kind.endsWith('List'));
      const struct = structOf(schema, { apiVersion, kind: kind.slice(0, -'List'.length) });
      const end = (await input.enter(ENVELOPE.content)) + input.position;
      const reader = new ObjectReader();
      const metadata = reader.read(schema.struct('meta.ListMeta'), await input.take(await input.enter(LIST.metadata)));
      while (input.position < end) {
        const length = await input.enter(LIST.item);
        const bytes = input.takeAtHand(length) ?? (await input.take(length));
        onItem({ value: reader.read(struct, bytes), isShared: true });
      }
      expect(input.position === end);
      await closeEnvelope(input);
      return { kind, apiVersion, metadata, items: [] };
    },

    async *events(body, { cached } = {}) {
      const input = new Input(body, maxFrameBytes);
      const reader = new ObjectReader();
      while (await input.hasMore()) {
        const length = (input.takeAtHand(4) ?? (await input.take(4))).readUInt32BE();
        yield readEvent(input.takeAtHand(length) ?? (await input.take(length)), schema, reader, cached);
      }
    },
  };
}

function readEvent(frame: Buffer, schema: Schema, reader: ObjectReader, cached: DecodeOptions['cached']): Decoded {
  const wire = new Cursor(frame);
  const end = frame.length;
  const type = readText(wire, wire.enter(EVENT.type, end));
  expect(wire.enter(EVENT.object, end) === end && wire.enter(RAW_EXTENSION.body, end) === end);
  const { struct, bytes } = readEnvelope(wire, schema);

  const isChange = type === 'MODIFIED' || type === 'DELETED';
  const object = reader.read(struct, bytes, isChange ? cached?.(nameIn(bytes)) : undefined);
  return { value: { type, object }, isShared: true };
}

/** Reads an envelope that reaches to the end of the bytes. */
function readEnvelope(wire: Cursor, schema: Schema): { struct: Struct; bytes: Buffer } {
  const end = wire.bytes.length;
  wire.skipExactly(MAGIC);
  const struct = structOf(schema, readType(wire, wire.enter(ENVELOPE.type, end)));
  const bytes = wire.bytesField(ENVELOPE.content, end);
  wire.skipExactly(TRAILER);
  expect(wire.at === end);
  return { struct, bytes };
}

/** An object begins with its metadata, and that with its name, `generateName` and namespace. */
function nameIn(object: Buffer): { name: string; namespace: string } {
  const wire = new Cursor(object);
  const end = wire.enter(OBJECT.metadata, object.length);
  const name = readText(wire, wire.enter(METADATA.name, end));
  wire.seek(tagOf(METADATA.namespace), wire.at, end);
  return { name, namespace: readText(wire, wire.enter(METADATA.namespace, end)) };
}

interface TypeMeta {
  readonly apiVersion: string;
  readonly kind: string;
}

async function openEnvelope(input: Input): Promise<TypeMeta> {
  expect(MAGIC.equals(await input.take(MAGIC.length)));
  const bytes = await input.take(await input.enter(ENVELOPE.type));
  return readType(new Cursor(bytes), bytes.length);
}

async function closeEnvelope(input: Input): Promise<void> {
  expect(TRAILER.equals(await input.take(TRAILER.length)) && !(await input.hasMore()));
}

function readType(wire: Cursor, end: number): TypeMeta {
  const apiVersion = readText(wire, wire.enter(TYPE.apiVersion, end));
  const kind = readText(wire, wire.enter(TYPE.kind, end));
  expect(wire.at === end);
  return { apiVersion, kind };
}

function structOf(schema: Schema, { apiVersion, kind }: TypeMeta): Struct {
  const struct = schema.kind(apiVersion, kind);
  if (!struct) throw new KubeError('PROTOCOL', 'the answer is of an unknown kind');
  return struct;
}
