import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';

/** Runs a server in a workspace, prints where both are, and ends by itself when its input does. */
const OWNER = `
  import { Workspace } from ${JSON.stringify(new URL('../support/workspace.ts', import.meta.url).href)};
  import { until } from ${JSON.stringify(new URL('../support/until.ts', import.meta.url).href)};
  const workspace = new Workspace(${JSON.stringify(join(tmpdir(), 'kube-informers-'))});
  const server = workspace.start(process.execPath, ['-e', \`process.on('SIGINT', () => {});
    const server = net.createServer((socket) => socket.end());
    server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)))\`]);
  await until('the port', server.tail);
  console.log(JSON.stringify({ dir: workspace.dir, port: Number(server.tail()) }));
  process.stdin.resume();`;

function isListening(port: number) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

test.skipIf(process.platform === 'win32').for<[string, (owner: ChildProcess) => unknown]>([
  ['is killed', (owner) => owner.kill('SIGKILL')],
  ['gets Ctrl-C', (owner) => process.kill(-owner.pid!, 'SIGINT')],
  ['forgets to close it', (owner) => owner.stdin!.end()],
])('nothing is left of a workspace whose owner %s', async ([, end]) => {
  const owner = spawn(process.execPath, ['--import', 'tsx', '--input-type', 'module', '-e', OWNER], { detached: true });
  const { dir, port } = JSON.parse((await once(owner.stdout, 'data'))[0]);
  expect([existsSync(dir), await isListening(port)]).toEqual([true, true]);
  end(owner);
  await expect.poll(async () => [existsSync(dir), await isListening(port)]).toEqual([false, false]);
});
