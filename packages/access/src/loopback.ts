import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIPv6 } from 'node:net';
import { Denied } from './denied.ts';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  return host.toLowerCase() === 'localhost' || LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

/**
 * A web page can make its visitor's browser call a loopback address. It then shows in Origin or, if the page
 * points its own name at loopback, in Host. Any port will do, so that a tunnel works.
 */
export function rejectForeign({ host = '', origin }: IncomingHttpHeaders): void {
  const own = URL.parse(`http://${host}`);
  if (!own || !isLoopback(own.hostname.replace(/^\[|\]$/g, ''))) {
    throw new Denied('the Host header must be localhost or a loopback address');
  }
  if (origin !== undefined && origin !== own.origin) {
    throw new Denied('pages from another origin may not call this gateway');
  }
}
