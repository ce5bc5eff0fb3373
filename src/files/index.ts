export { decodeText } from './text.js';
