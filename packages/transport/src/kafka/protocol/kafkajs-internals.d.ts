// Types for the private modules of kafkajs that Berth imports. They are the reason why its version is pinned.
// Its public clients are not used:
//
// - The admin client's createTopics drops the broker's explanation of a refusal. It also fetches all metadata first,
//   and so fails while any partition in the cluster, even another application's, has no leader.
//   It can't change one setting of a topic without resetting the others.
// - The consumer can't read without a group, hides the offsets of control records and emptied batches, and can leak
//   aborted records. It also sends no heartbeats in the background, which a lease needs.
// - The transactional producer lowers a cell's request rate by 15 to 20%, mostly in encoding records. The plain one
//   costs about 6%, and would save no code, because appends share the transactional writer's producer.
//
// What each private module is needed for:
//
// network/connection          Framing and SASL on one socket. The public clients' retries can't be cancelled, and
//                             they wait for unreachable brokers when they close.
// network/requestQueue        Patched, because it runs a 1 ms timer on every idle connection.
// protocol/requests           The encodings of the requests in apis.ts.
// protocol/error              The message for each error code, and whether that error is retriable.
// protocol/decoder            Reads a Fetch response without flattening its batches (codecs.ts).
// protocol/encoder            A connection accepts a request only as an Encoder (codecs.ts).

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
    readonly sasl: SASLOptions | null;
    readonly requestQueue: { readonly throttledUntil: number };
    setVersions(versions: Record<number, { minVersion: number; maxVersion: number }>): void;
    setSupportAuthenticationProtocol(isSupported: boolean): void;
    connect(): Promise<unknown>;
    send(exchange: Exchange): Promise<unknown>;
  }
}

declare module 'kafkajs/src/network/requestQueue/index.js' {
  export default class RequestQueue {
    readonly pending: readonly unknown[];
    scheduleCheckPendingRequests(): void;
  }
}

declare module 'kafkajs/src/protocol/requests/index.js' {
  export interface Exchange {
    request: { apiKey: number; apiName: string; apiVersion: number; encode(): Promise<unknown> };
    response: { decode(payload: Buffer): Promise<unknown>; parse(decoded: unknown): Promise<unknown> };
  }

  const protocol: {
    requests: Record<string, { protocol(choice: { version: number }): (request: object) => Exchange }>;
  };
  export default protocol;
}

declare module 'kafkajs/src/protocol/error.js' {
  const errors: {
    errorCodes: { code: number; type: string; retriable: boolean; message: string }[];
    createErrorFromCode(code: number): Error;
  };
  export default errors;
}

declare module 'kafkajs/src/protocol/decoder.js' {
  export default class Decoder {
    constructor(buffer: Buffer);
    readBoolean(): boolean;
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
    writeBoolean(value: boolean): this;
    writeArray(items: ReadonlyArray<string | Encoder>): this;
    writeInt8(number: number): this;
    writeInt16(number: number): this;
    writeInt32(number: number): this;
    writeString(text: string | null): this;
    writeBytes(bytes: Buffer): this;
  }
}

declare module 'kafkajs/src/protocol/requests/apiKeys.js' {
  const apiKeys: Record<string, number>;
  export default apiKeys;
}

declare module 'kafkajs-snappy' {
  export default function snappyCodec(): { decompress(bytes: Buffer): Promise<Buffer> };
}
