import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { KubeError, messageOf } from '../../../base/errors/index.js';
import { http } from '../node-http.js';
import { authorityOf, hostOf, portOf } from '../../connection/index.js';

/** Has the proxy at the other end of `socket` connect it to `server`. The proxy resolves the server's name. */
export async function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  try {
    await (proxy.protocol.startsWith('socks') ? socksTunnel : httpTunnel)(socket, proxy, server);
  } catch (error) {
    throw new KubeError(
      'CONNECTION',
      `the proxy ${authorityOf(proxy)} did not connect to ${authorityOf(server)} (${messageOf(error)}). ` +
        "Check the proxy's rules, and its address and password in proxy-url or the environment",
    );
  }
}

async function httpTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = authorityOf(server);
  const login = proxy.username && Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const connecting = http.request({
    method: 'CONNECT',
    path: target,
    headers: { host: target, connection: 'keep-alive', ...(login && { 'proxy-authorization': `Basic ${login}` }) },
    createConnection: () => socket,
  });
  const [{ statusCode = 0 }] = (await once(connecting.end(), 'connect')) as [IncomingMessage];
  if (statusCode < 200 || statusCode > 299)
    throw new Error(`${statusCode} ${http.STATUS_CODES[statusCode] ?? 'refused'}`);
}

async function socksTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const { SocksClient } = await import('socks');
  await SocksClient.createConnection({
    command: 'connect',
    existing_socket: socket,
    destination: { host: hostOf(server), port: portOf(server) },
    proxy: {
      type: 5,
      host: hostOf(proxy),
      port: portOf(proxy),
      userId: unescape(proxy.username),
      password: unescape(proxy.password),
    },
  });
}
