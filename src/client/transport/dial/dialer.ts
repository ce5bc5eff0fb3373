import { once } from 'node:events';
import { connect as connectTcp, isIP, type Socket } from 'node:net';
import {
  checkServerIdentity,
  connect as connectTls,
  createSecureContext,
  type ConnectionOptions,
  type SecureContext,
} from 'node:tls';
import { abortable } from '../../../base/cancellation/index.js';
import { authorityOf, hostOf, portOf, type Certificates } from '../../connection/index.js';
import { refusedCertificate, unreachable, untrusted } from './failures.js';
import { systemRoots } from './system-roots.js';
import { openTunnel } from './tunnel.js';

/** The way to a server. */
export interface Route {
  readonly server: URL;
  readonly proxy: URL | undefined;
  readonly serverName: string | undefined;
  readonly insecure: boolean;
}

/**
 * Opens a connection to the server: through the proxy if there is one, and for `https:` with the handshake done and
 * `h2` and `http/1.1` offered. Rejects with a `CONNECTION` or `TLS` error, or with `signal.reason`.
 */
export type Dialer = (signal: AbortSignal) => Promise<Socket>;

const KEEP_ALIVE_MS = 30_000;
/** Node gives up on each of a name's addresses but the last after 250 ms, too soon for a distant server. */
const ADDRESS_ATTEMPT_MS = 2_000;

/** Makes the function that opens connections along `route`. */
export function createDialer({ server, proxy, serverName, insecure }: Route, certificates: Certificates): Dialer {
  const serverPeer = authorityOf(server);
  const firstPeer = proxy ? `the proxy ${authorityOf(proxy)}` : serverPeer;
  const serverContext = lazyContext(certificates, !insecure && !certificates.ca);
  // kubectl checks a proxy against the cluster's authority, where one would expect the system's. Either will do.
  const proxyContext = lazyContext(certificates, !insecure);

  const open = async (socket: Socket): Promise<Socket> => {
    await once(socket, 'connect').catch((error: unknown) => Promise.reject(unreachable(firstPeer, error)));
    const rejectUnauthorized = !insecure;
    if (proxy?.protocol === 'https:') {
      const secureContext = await proxyContext();
      socket = await handshake(firstPeer, hostOf(proxy), { socket, secureContext, rejectUnauthorized });
    }
    if (proxy) await openTunnel(socket, proxy, server);
    if (server.protocol === 'http:') return socket;
    return handshake(serverPeer, serverName ?? hostOf(server), {
      socket,
      secureContext: await serverContext(),
      rejectUnauthorized,
      ALPNProtocols: ['h2', 'http/1.1'],
    });
  };

  return async (signal) => {
    signal.throwIfAborted();
    const socket = connectTcp({
      host: hostOf(proxy ?? server),
      port: portOf(proxy ?? server),
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: KEEP_ALIVE_MS,
      autoSelectFamilyAttemptTimeout: ADDRESS_ATTEMPT_MS,
    }).on('error', () => undefined);
    try {
      return await abortable(open(socket), signal);
    } catch (error) {
      socket.destroy();
      throw error;
    }
  };
}

/** Parsing the system's authorities takes tens of milliseconds, so it is done once, and only if needed. */
function lazyContext(certificates: Certificates, withSystemRoots: boolean): () => Promise<SecureContext> {
  let context: Promise<SecureContext> | undefined;
  const create = async (): Promise<SecureContext> =>
    createSecureContext({
      ...certificates,
      ca: [certificates.ca ?? [], withSystemRoots ? await systemRoots() : []].flat(),
      // Go trusts whatever certificate it is given, where OpenSSL would insist on a self-signed root.
      allowPartialTrustChain: true,
    });
  return () => (context ??= create());
}

async function handshake(peer: string, name: string, options: ConnectionOptions & { socket: Socket }): Promise<Socket> {
  // A socket that closed in the meantime would never finish a handshake, nor fail it.
  if (options.socket.destroyed) throw unreachable(peer, new Error('it closed the connection'));
  const socket = connectTls({
    ...options,
    // An address is no name to send in the handshake. Deno checks the certificate against `host` by itself.
    ...(isIP(name) ? { host: name } : { servername: name }),
    checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
  });
  // Node leaves a socket open after an alert that follows the handshake, and HTTP/2 reports nothing until it closes.
  socket.on('error', () => socket.destroy());
  try {
    await once(socket, 'secureConnect');
    return socket;
  } catch (error) {
    const wasChecked = options.rejectUnauthorized && Boolean(socket.authorizationError);
    throw wasChecked ? untrusted(peer, error) : (refusedCertificate(error) ?? unreachable(peer, error));
  }
}
