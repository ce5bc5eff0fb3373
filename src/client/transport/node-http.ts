/** `node:http`. Importing it as an ES module would load all of `fetch` too, which takes longer than this library does. */
export const http = process.getBuiltinModule('node:http');
