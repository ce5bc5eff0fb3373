// What other processes have used so far, as Linux counts it. Elsewhere these are NaN, and their columns stay empty.
import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

const read = (pid: number, file: string) =>
  process.platform === 'linux' ? readFileSync(`/proc/${pid}/${file}`, 'utf8') : '';

/** The CPU time of these processes together. */
export function cpuSeconds(pids: readonly number[]): number {
  const ticksOf = (pid: number) => {
    const [user, system] = read(pid, 'stat').replace(/.*\) /, '').split(' ').slice(11);
    return Number(user) + Number(system);
  };
  return pids.reduce((sum, pid) => sum + ticksOf(pid), 0) / TICKS_PER_SECOND;
}

/** The megabytes that a process has read. While it syncs, nearly all of them come from its socket. */
export function megabytesRead(pid: number): number {
  return Number(/rchar: (\d+)/.exec(read(pid, 'io'))?.[1]) / 2 ** 20;
}
