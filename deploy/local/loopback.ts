import { randomInt } from 'node:crypto';
import getPort from 'get-port';

export const LOOPBACK = '127.0.0.1';

/** Below the ports that the system hands out itself, so that one stays free until its server starts, or starts again. */
const QUIET_PORTS = [20_000, 32_768] as const;
const CANDIDATES = 20;

/** Starting a server again with the same values brings it back with its data, at its address. */
export interface ServerOptions {
  /** Where it keeps its files. It is made if missing. */
  readonly directory: string;
  /** A free one by default. */
  readonly port?: number;
}

/** The preferred port if it is free, else any that is. */
export function freePort(preferred?: number): Promise<number> {
  const quiet = Array.from({ length: CANDIDATES }, () => randomInt(...QUIET_PORTS));
  return getPort({ host: LOOPBACK, port: preferred === undefined ? quiet : [preferred, ...quiet] });
}
