import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startFaultProxy } from './fault-proxy.js';

async function proxyToEcho() {
  const server = createServer((socket) => socket.on('error', () => {}).pipe(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = await startFaultProxy(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  onTestFinished(() => proxy.close().then(() => void server.close()));
  return { proxy, dial: () => connect(Number(new URL(proxy.url).port), '127.0.0.1').on('error', () => {}) };
}

async function echo(socket: Socket) {
  socket.write('hello');
  return String((await once(socket, 'data'))[0]);
}

test('a reset breaks the open connections only', async () => {
  const { proxy, dial } = await proxyToEcho();
  const socket = dial();
  await echo(socket);
  proxy.reset();
  expect((await once(socket, 'error'))[0].code).toBe('ECONNRESET');
  expect(await echo(dial())).toBe('hello');
});

test('a refusal lasts until it is healed', async () => {
  const { proxy, dial } = await proxyToEcho();
  proxy.refuse();
  await expect(echo(dial())).rejects.toThrow(/ECONNRESET|EPIPE/);
  proxy.heal();
  expect(await echo(dial())).toBe('hello');
});

test('a black-holed connection stays open and silent, even after healing', async () => {
  const { proxy, dial } = await proxyToEcho();
  const dead = dial();
  await echo(dead);
  proxy.blackHole();
  proxy.heal();
  dead.write('lost');
  expect(await echo(dial())).toBe('hello');
  expect([dead.bytesRead, dead.readyState, proxy.open]).toEqual(['hello'.length, 'open', 2]);
});
