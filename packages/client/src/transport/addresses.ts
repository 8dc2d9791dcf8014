export interface GatewayAddress {
  /** The gateway, such as `http://127.0.0.1:7420`. */
  readonly url: string;
  readonly token?: string;
}

export interface KafkaAddress {
  /** Each is `HOST:PORT`. */
  readonly brokers: readonly string[];
  /** `berth` by default. */
  readonly cell?: string;
  /** `true` trusts the system's certificate authorities. `ca`, `cert` and `key` are PEM text. */
  readonly tls?: boolean | { readonly ca?: string; readonly cert?: string; readonly key?: string };
  readonly sasl?: {
    readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
    readonly username: string;
    readonly password: string;
  };
}
