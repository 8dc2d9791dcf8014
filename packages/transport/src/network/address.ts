export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Parses `HOST:PORT`. An IPv6 host may be in brackets. */
export function parseAddress(address: string): Address {
  const colon = address.lastIndexOf(':');
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ''), port: Number(address.slice(colon + 1)) };
}
