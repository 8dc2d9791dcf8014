import type { SecureContext } from 'node:tls';

/** What a client trusts and presents over TLS. It is read for each new connection, so a renewal needs no restart. */
export interface Certificates {
  readonly current: SecureContext;
}
