import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';

/** Listens on loopback. Disposing of the result closes the server and its connections. */
export async function listen(server, host = '127.0.0.1') {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, host), 'listening');
  const dropConnections = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: server.address().port,
    sockets,
    dropConnections,
    [Symbol.dispose]() {
      server.close();
      dropConnections();
    },
  };
}

/**
 * A proxy that leads to `port` on loopback, whichever host it is asked for, and notes what it was asked.
 * With `login` (`user:password`) it demands that.
 */
export async function startProxy(scheme, port, { login, tls } = {}) {
  const targets = [];
  const join = (client, target, reply) => {
    targets.push(target);
    const upstream = connect(port, '127.0.0.1', () => {
      client.write(reply);
      client.pipe(upstream).pipe(client);
    });
    upstream.on('error', () => client.destroy());
    client.on('error', () => {}).on('close', () => upstream.destroy());
  };

  const socks = async (client) => {
    const exchange = async (...reply) => {
      client.write(Buffer.from(reply));
      return (await once(client, 'data'))[0];
    };
    await once(client, 'data');
    let message = await exchange(5, login ? 2 : 0);
    if (login) {
      const given = `${message.subarray(2, 2 + message[1])}:${message.subarray(3 + message[1])}`;
      if (given !== login) return client.end(Buffer.from([1, 1]));
      message = await exchange(1, 0);
    }
    const host = message[3] === 3 ? message.subarray(5, -2) : message.subarray(4, -2).join('.');
    join(client, `${host}:${message.readUInt16BE(message.length - 2)}`, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
  };

  const server =
    scheme === 'socks5'
      ? createServer((client) => socks(client).catch(() => client.destroy()))
      : (scheme === 'https' ? createHttpsServer(tls) : createHttpServer()).on('connect', (request, client) => {
          if (!login || request.headers['proxy-authorization'] === `Basic ${btoa(login)}`) {
            join(client, request.url, 'HTTP/1.1 200 Connection established\r\n\r\n');
          } else client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
        });
  const listener = await listen(server);
  const url = (userInfo) => `${scheme}://${userInfo ? `${userInfo}@` : ''}127.0.0.1:${listener.port}`;
  return { ...listener, targets, url };
}
