const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443 };
const SOCKS_PORT = 1080;

/** A URL's host, without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[(.*)\]$/, '$1');
}

/** A URL's port, or its scheme's. */
export function portOf(url: URL): number {
  return url.port ? Number(url.port) : (DEFAULT_PORTS[url.protocol] ?? SOCKS_PORT);
}

/** `host:port`, which leaves out any password that the URL holds. */
export function authorityOf(url: URL): string {
  return `${url.hostname}:${portOf(url)}`;
}
