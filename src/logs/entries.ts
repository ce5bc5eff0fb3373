/** What `followLogs` yields. */
export type LogEntry = LogLine | LogGap;

/** A line that a container wrote to its standard output or standard error. */
export interface LogLine {
  readonly type: 'line';
  readonly namespace: string;
  readonly pod: string;
  readonly container: string;
  /** When the node received it, in RFC 3339 with nanoseconds. */
  readonly time: string;
  /** Without its line break, and not escaped. Bytes that are not UTF-8 read as U+FFFD. */
  readonly text: string;
  /** No line break follows: it is a piece of a line of more than 1 MiB, or the last that the container wrote. */
  readonly isPartial: boolean;
}

/** Lines may be missing here. */
export interface LogGap {
  readonly type: 'gap';
  readonly namespace: string;
  /** Absent if the gap is not one container's, as when whole pods were deleted before they were seen. */
  readonly pod?: string;
  readonly container?: string;
  /** Whose lines, and why. */
  readonly message: string;
}
