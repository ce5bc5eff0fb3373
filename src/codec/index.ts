export { jsonDecoder, type DecodeOptions, type Decoder } from './decoder.js';
