// One HTTP watch as a stream of events. It never retries: recovery is the Reflector's job.
export { iterate, type EventIterator } from './iterate.js';
export {
  endOfListIn,
  openWatch,
  type Bookmark,
  type EventStream,
  type RawEvent,
  type WatchSpan,
} from './open-watch.js';
export { shortWatch } from './short-watch.js';
export { watchStream, type WatchStreamOptions } from './watch-stream.js';
