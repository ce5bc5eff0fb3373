import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A TCP proxy on loopback that breaks as networks do. TLS passes through it untouched. */
export interface FaultProxy extends AsyncDisposable {
  /** The target's URL, with the proxy's port. */
  readonly url: string;
  /** How many connections clients have made, in any mode. */
  readonly accepted: number;
  /** How many of them are open. */
  readonly open: number;
  /** Resets the open connections. New ones are unaffected. */
  reset(): void;
  /** Drops all traffic and tells neither side. These connections stay dead after `heal()`, as behind a NAT that forgot them. */
  blackHole(): void;
  /** Resets the open connections, and each new one as it arrives. */
  refuse(): void;
  /** Lets new connections through again. */
  heal(): void;
  /** Sends new connections to another server on loopback, as a load balancer does. */
  route(url: string): void;
  close(): Promise<void>;
}

/** Starts a proxy to a server on loopback. */
export async function startFaultProxy(targetUrl: string): Promise<FaultProxy> {
  let target = new URL(targetUrl);
  /** Each client's socket, with the one to the server if traffic flows. */
  const links = new Map<Socket, Socket | undefined>();
  const upstreams = new Set<Socket>();
  let mode: 'forward' | 'drop' | 'refuse' = 'forward';
  let accepted = 0;

  const server = createServer({ noDelay: true }, (client) => {
    accepted++;
    links.set(client, undefined);
    client.on('error', () => {}).on('close', () => links.delete(client));
    if (mode === 'forward') forward(client);
    else if (mode === 'drop') client.resume();
    else client.resetAndDestroy();
  });

  function forward(client: Socket): void {
    const upstream = connect({ host: '127.0.0.1', port: Number(target.port), noDelay: true });
    links.set(client, upstream);
    upstreams.add(upstream);
    upstream.on('error', () => links.get(client) && reset(client)).on('close', () => upstreams.delete(upstream));
    client.on('close', () => upstream.destroy());
    client.pipe(upstream).pipe(client);
  }

  /** A socket that has begun to close can no longer send a reset. */
  const reset = (client: Socket) => (client.writableEnded ? client.destroy() : client.resetAndDestroy());
  const resetAll = () => [...links.keys()].forEach(reset);

  async function close(): Promise<void> {
    for (const socket of [...links.keys(), ...upstreams]) socket.destroy();
    await new Promise((resolve) => server.close(resolve));
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${target.protocol}//127.0.0.1:${(server.address() as AddressInfo).port}`,
    get accepted() {
      return accepted;
    },
    get open() {
      return links.size;
    },
    reset: resetAll,
    blackHole() {
      mode = 'drop';
      for (const [client, upstream] of links) {
        links.set(client, undefined);
        client.unpipe().resume();
        upstream?.unpipe().resume();
      }
    },
    refuse() {
      mode = 'refuse';
      resetAll();
    },
    heal() {
      mode = 'forward';
    },
    route(url) {
      target = new URL(url);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
