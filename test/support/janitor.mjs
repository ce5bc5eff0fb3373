// Outlives the process that started it, to clean up however that one ends. It reads "+PID" and "-PID" lines, and when
// its input closes it kills the processes that are left and removes the folder.
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';

const running = new Set();
for await (const line of createInterface({ input: process.stdin })) {
  running[line.startsWith('+') ? 'add' : 'delete'](Number(line.slice(1)));
}
for (const pid of running) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // Ctrl-C reached it first.
  }
}
rmSync(process.argv[2], { recursive: true, force: true, maxRetries: 10 });
