// The layer of kafkajs below its clients, which it ships without types. This is why its version is pinned.

declare module 'kafkajs/src/network/connection.js' {
  import type { ISocketFactory } from 'kafkajs';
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
      connectionTimeout: number;
      enforceRequestTimeout: boolean;
    });
    readonly requestQueue: {
      readonly pending: readonly unknown[];
      scheduleCheckPendingRequests(): void;
    };
    connect(): Promise<unknown>;
    send(exchange: Exchange): Promise<unknown>;
  }
}

declare module 'kafkajs/src/protocol/requests/index.js' {
  export interface Exchange {
    request: { encode(): Promise<unknown> };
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

declare module 'kafkajs/src/protocol/encoder.js' {
  export default class Encoder {
    writeInt16(number: number): this;
    writeInt32(number: number): this;
    writeString(text: string | null): this;
    writeBytes(bytes: Buffer): this;
  }
}

declare module 'kafkajs/src/protocol/message/compression/index.js' {
  const compression: {
    lookupCodecByAttributes(attributes: number): { decompress(bytes: Buffer): Promise<Buffer> } | null;
  };
  export default compression;
}

declare module 'kafkajs/src/protocol/recordBatch/crc32C/index.js' {
  export default function crc32C(bytes: Buffer): number;
}

declare module 'kafkajs-snappy' {
  export default function snappyCodec(): unknown;
}
