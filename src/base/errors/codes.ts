/** Why something failed. Codes are stable: branch on them, never on a message. `docs/errors.md` explains each. */
export type ErrorCode =
  // The caller's input
  | 'INVALID_ARGUMENT'
  | 'INVALID_SELECTOR'
  | 'INVALID_CONFIG'
  | 'UNKNOWN_RESOURCE'
  // Reaching the server
  | 'CREDENTIALS'
  | 'TLS'
  | 'CONNECTION'
  | 'STALLED'
  | 'PROTOCOL'
  | 'FRAME_TOO_LARGE'
  // The server's refusals
  | 'BAD_REQUEST'
  | 'UNAUTHORIZED'
  | 'FORBIDDEN'
  | 'NOT_FOUND'
  | 'TYPE_MISSING'
  | 'METHOD_NOT_ALLOWED'
  | 'ALREADY_EXISTS'
  | 'CONFLICT'
  | 'EXPIRED'
  | 'INVALID'
  | 'TOO_MANY_REQUESTS'
  | 'SERVER_ERROR'
  | 'REFUSED'
  // Caches
  | 'NOT_SYNCED'
  | 'NOT_WATCHABLE'
  | 'REWOUND'
  | 'BAD_OBJECT'
  | 'CALLBACK_FAILED'
  | 'STOPPED'
  // Controllers
  | 'NOT_OWNED'
  | 'TERMINAL'
  | 'LEADERSHIP_LOST'
  // Operations
  | 'FUNCTION_FAILED'
  | 'INVALID_PIPELINE'
  | 'UNSTABLE_REQUIREMENTS'
  // Waits
  | 'TIMEOUT'
  | 'DELETED'
  | 'JOB_FAILED'
  | 'PROGRESS_DEADLINE_EXCEEDED'
  | 'NO_EVIDENCE'
  | 'RESOURCE_FAILED';
