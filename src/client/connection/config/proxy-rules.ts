import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { KubeError } from '../../../base/errors/index.js';
import { hostOf, portOf } from './address.js';

/** A proxy's URL, or `undefined` if the text is not one that can be used. */
export function parseProxy(text: string): URL | undefined {
  const url = URL.parse(text);
  return url?.hostname && /^(?:https?|socks5h?):$/.test(url.protocol) ? url : undefined;
}

/** The proxy that the environment names for `server`, by the rules of Go's `http.ProxyFromEnvironment`. */
export function chooseProxy(server: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const read = (name: string): string => [env[name], env[name.toLowerCase()]].find(Boolean)?.trim() ?? '';
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const text = read(variable);
  // Under CGI, a request's "Proxy" header arrives as HTTP_PROXY.
  if (!text || (variable === 'HTTP_PROXY' && env.REQUEST_METHOD)) return undefined;

  const exceptions = ['127.0.0.0/8', '::1', ...read('NO_PROXY').toLowerCase().split(',')];
  if (server.hostname === 'localhost' || exceptions.some((entry) => matches(entry.trim(), server))) return undefined;
  const proxy = parseProxy(text.includes('://') ? text : `http://${text}`);
  if (proxy) return proxy;
  throw new KubeError('INVALID_CONFIG', `${variable} must be host:port, or an http://, https:// or socks5:// URL`);
}

/** An entry is `*`, a CIDR range, or an address or domain with an optional port. Any other matches nothing. */
function matches(entry: string, server: URL): boolean {
  if (entry === '*') return true;
  const host = hostOf(server);
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInRange(host, network, Number(bits));

  const [, name = entry, port] = /^\[(.+)\]:(\d*)$/.exec(entry) ?? /^([^:]*):(\d*)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(server)) return false;
  if (isIP(name) || isIP(host)) return isInRange(host, name);

  const [, onlyBelow, domain = ''] = /^(\*?\.)?(.*)$/.exec(name) ?? [];
  const ascii = domainToASCII(domain);
  return ascii !== '' && (host.endsWith(`.${ascii}`) || (!onlyBelow && host === ascii));
}

function isInRange(address: string, network: string, bits?: number): boolean {
  const familyOf = (ip: string): 'ipv4' | 'ipv6' => (isIP(ip) === 4 ? 'ipv4' : 'ipv6');
  const width = isIP(network) === 4 ? 32 : 128;
  if (!isIP(address) || !isIP(network) || (bits ?? 0) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? width, familyOf(network));
  return range.check(address, familyOf(address));
}
