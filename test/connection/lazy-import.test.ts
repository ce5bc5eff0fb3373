import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import {
  ca,
  configOf,
  createPlugin,
  execCredential,
  keyPairData,
  print,
  startMirror,
  useEmptyHome,
  write,
} from './fixtures.js';

useEmptyHome();

/** Makes a request by each kubeconfig, then has the debugger name every script that the process has loaded. */
const SCRIPT = `
  import { Session } from 'node:inspector';
  import { ConfigMaps, connect } from './src/index.ts';
  for (const kubeConfig of process.argv.slice(1)) await (await connect({ kubeConfig })).api(ConfigMaps).get('seen');
  const session = new Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => console.log(params.url));
  session.post('Debugger.enable');
`;

test('a script that connects by token, certificate or plugin never loads client-node', async () => {
  const mirror = await startMirror();
  const users = [
    { token: 'inline' },
    { tokenFile: write('token', 'file') },
    keyPairData(await ca.client('CN=alice')),
    createPlugin(print(execCredential({ token: 'plugin' }))).user,
  ];
  const files = users.map((user, index) => write(`config-${index}`, configOf(mirror.entry, user)));
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import=tsx', '--input-type=module', '--eval', SCRIPT, ...files],
    { cwd: fileURLToPath(new URL('../..', import.meta.url)) },
  );

  const identities = mirror.requests.map(({ authorization, client }) => authorization ?? client);
  expect(identities).toEqual(['Bearer inline', 'Bearer file', 'alice', 'Bearer plugin']);
  // The parser is imported on demand, as client-node would be, so such imports do show.
  expect(stdout).toContain('/node_modules/yaml/');
  expect(stdout).not.toContain('/node_modules/@kubernetes/client-node/');
});
