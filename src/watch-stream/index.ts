export { iterate, type EventIterator } from './iterate.js';
export { openWatch, type Bookmark, type EventStream, type RawEvent, type WatchSpan } from './open-watch.js';
export { watchStream, type WatchStreamOptions } from './watch-stream.js';
