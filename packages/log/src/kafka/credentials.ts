import type { SecureContext } from 'node:tls';

export interface Sasl {
  readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
  readonly username: string;
  readonly password: string;
}

/** With neither, a connection is anonymous and in plain text. */
export interface Credentials {
  readonly tls?: SecureContext;
  readonly sasl?: Sasl;
}

/** A broker refused Berth's credentials, or Berth the broker's. Trying again at once would change nothing. */
export class HandshakeRefused extends Error {
  readonly retriable = false;
}
