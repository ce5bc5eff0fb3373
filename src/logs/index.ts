// Follows the logs of pods: every line of a container once and in order, or a gap entry.
//
// `follow-logs.ts` has the public function. `subjects.ts` leads from its targets to pods, with informers, and `pod-log.ts`
// goes through the runs of each container. `run-log.ts` asks for one run's log until it is read. Each request is made by
// `run-reader.ts`, which knows by a `Cursor` where the last one stopped.
export type { LogEntry, LogGap, LogLine } from './entries.js';
export { followLogs, hasLogs } from './follow-logs.js';
export type { LogOptions } from './options.js';
