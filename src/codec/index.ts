export { decoderFor, type Decoded, type DecodeOptions, type Decoder } from './decoder.js';
export { jsonDecoder } from './json/decoder.js';
export { hasProtobuf, loadProtobufDecoder } from './protobuf/load.js';
export type { ServerVersion } from './protobuf/coverage.js';
