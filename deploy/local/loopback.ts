import getPort from 'get-port';

export const LOOPBACK = '127.0.0.1';

/** Starting a server again with the same values brings it back with its data, at its address. */
export interface ServerOptions {
  /** Where it keeps its files. It is made if missing. */
  readonly directory: string;
  /** A free one by default. */
  readonly port?: number;
}

/** The preferred port if it is free, else any that is. */
export function freePort(preferred?: number): Promise<number> {
  return getPort({ host: LOOPBACK, port: preferred });
}
