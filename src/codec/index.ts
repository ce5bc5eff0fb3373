export { decoderFor, type Decoded, type DecodeOptions, type Decoder } from './decoder.js';
export { jsonDecoder } from './json/decoder.js';
