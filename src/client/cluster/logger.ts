import { is, type Rule } from '../../base/arguments/index.js';

/** Where diagnostics go: a pino logger, or `console`. */
export interface Logger {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

const LEVELS = ['debug', 'info', 'warn', 'error'] as const;

/** The rule for a `logger` option. */
export const isLogger: Rule = {
  expected: `a logger with the methods ${LEVELS.join(', ')}`,
  test: (value) => LEVELS.every((level) => is.function.test((value as Partial<Logger> | null)?.[level])),
};

const ignore = (): void => undefined;
const SILENT: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Whether this is the logger of a cluster that was given none. */
export function isSilent(logger: Logger): boolean {
  return logger === SILENT;
}

/** A logger that is always there and never throws. */
export function safeLogger(logger: Logger | undefined): Logger {
  if (!logger) return SILENT;
  const at = (level: keyof Logger) => (fields: object, message: string) => {
    try {
      logger[level](fields, message);
    } catch {
      // A broken log is no reason to stop watching, and there is nowhere left to report it.
    }
  };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
