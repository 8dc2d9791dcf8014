// The layer of kafkajs below its clients, which it ships without types. This is why its version is pinned.

declare module 'kafkajs/src/network/connection.js' {
  import type { ISocketFactory, SASLOptions } from 'kafkajs';
  import type { Exchange } from 'kafkajs/src/protocol/requests/index.js';

  export interface ConnectionLogger extends Record<'debug' | 'warn' | 'error', (message: string) => void> {
    namespace(name: string): ConnectionLogger;
  }

  export default class Connection {
    constructor(options: {
      host: string;
      port: number;
      clientId: string;
      logger: ConnectionLogger;
      socketFactory: ISocketFactory;
      sasl: SASLOptions | undefined;
      connectionTimeout: number;
      enforceRequestTimeout: boolean;
    });
    readonly requestQueue: {
      readonly pending: readonly unknown[];
      scheduleCheckPendingRequests(): void;
    };
    setVersions(versions: Record<number, { minVersion: number; maxVersion: number }>): void;
    setSupportAuthenticationProtocol(isSupported: boolean): void;
    connect(): Promise<unknown>;
    send(exchange: Exchange): Promise<unknown>;
  }
}

declare module 'kafkajs/src/protocol/requests/index.js' {
  export interface Exchange {
    request: unknown;
    response: { decode(payload: Buffer): Promise<unknown>; parse(decoded: unknown): Promise<unknown> };
  }

  const protocol: {
    requests: Record<string, { protocol(choice: { version: number }): (request: object) => Exchange }>;
  };
  export default protocol;
}

declare module 'kafkajs/src/protocol/error.js' {
  const errors: { createErrorFromCode(code: number): Error };
  export default errors;
}

declare module 'kafkajs/src/protocol/decoder.js' {
  export default class Decoder {
    constructor(buffer: Buffer);
    readInt16(): number;
    readInt32(): number;
    readInt64(): bigint;
    readString(): string;
    readBytes(): Buffer | null;
    readArray<T>(readItem: () => T): T[];
  }
}

declare module 'kafkajs/src/protocol/recordBatch/v0/decoder.js' {
  import type Decoder from 'kafkajs/src/protocol/decoder.js';

  export interface RecordBatch {
    firstOffset: string;
    lastOffsetDelta: number;
    producerId: string;
    inTransaction: boolean;
    isControlBatch: boolean;
    records: { offset: string; key: Buffer | null; value: Buffer | null }[];
  }

  export default function decodeRecordBatch(decoder: Decoder): Promise<RecordBatch>;
}

declare module 'kafkajs-snappy' {
  export default function snappyCodec(): unknown;
}
