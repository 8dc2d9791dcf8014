import { randomInt } from 'node:crypto';
import getPort from 'get-port';

export const LOOPBACK = '127.0.0.1';

/** Below the system's ephemeral ports, so that a chosen port stays free until its server starts or restarts. */
const PORT_RANGE = [20_000, 32_768] as const;
const CANDIDATES = 20;

/** Starting a server again with the same options brings it back with its data, at the same address. */
export interface ServerOptions {
  /** Where the server keeps its files. It is created if missing. */
  readonly directory: string;
  /** A free port by default. */
  readonly port?: number;
}

/** Returns the preferred port if it is free, or else another free port. */
export function freePort(preferred?: number): Promise<number> {
  const candidates = Array.from({ length: CANDIDATES }, () => randomInt(...PORT_RANGE));
  return getPort({ host: LOOPBACK, port: preferred === undefined ? candidates : [preferred, ...candidates] });
}
