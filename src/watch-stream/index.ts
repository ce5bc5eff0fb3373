export { iterate, type EventIterator } from './iterate.js';
export { openWatch, type Bookmark, type EventStream, type RawEvent } from './open-watch.js';
export { watchStream, type WatchStreamOptions } from './watch-stream.js';
