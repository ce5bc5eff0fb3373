/** Whether `thrown` is how some call answered the abort of `signal`. Node's own calls wrap the reason. */
export function isAbortOf(signal: AbortSignal, thrown: unknown): boolean {
  return signal.aborted && (thrown === signal.reason || (Object(thrown) as Error).cause === signal.reason);
}
