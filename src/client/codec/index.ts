// Turns the bytes of a response into objects, from JSON or protobuf. Objects for a cache come frozen, and share the parts
// that they have in common with their neighbours, which are then not even decoded.
export { BinaryAnswer, decoderFor, type Decoded, type DecodeOptions, type Decoder } from './decoder.js';
export { jsonDecoder } from './json/decoder.js';
export { Frame } from './json/frame.js';
export { hasProtobuf, lazyProtobufDecoder } from './protobuf/load.js';
export type { ServerVersion } from './protobuf/coverage.js';
