import type { Position, Topic } from '@berth/contracts';

export interface OutgoingRecord {
  readonly topic: Topic;
  /** Chooses the partition: on Kafka, as its murmur2 partitioner does. */
  readonly key: string | Buffer | null;
  /** Null is a tombstone. */
  readonly value: string | Buffer | null;
}

export interface LogRecord {
  readonly offset: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
}

/** What one poll found in one partition. */
export interface Slice {
  readonly topic: Topic;
  readonly partition: number;
  /** Committed records from the cursor on, in order. Offsets may have gaps, and a slice may end inside a transaction. */
  readonly records: readonly LogRecord[];
  /** Where to read next. It moves past gaps even when there are no records. */
  readonly next: number;
  /** Whether nothing more could be read from the partition at the time. */
  readonly caughtUp: boolean;
  /** How many offsets from the cursor on had expired, and were stepped over. */
  readonly expired: number;
}

/** Holds no position of its own, and serves one poll at a time. Readers never delay one another. */
export interface Reader {
  /**
   * Reads about a megabyte at most from each cursor, but always a whole record. Returns as soon as any cursor
   * can move, or after `waitMs`. A partition of which nothing was learnt in that time has no slice. Rejects when
   * the signal aborts or the log can't be reached, and with a FatalError for a cursor past its partition's end.
   */
  poll(cursors: readonly Position[], waitMs: number, signal: AbortSignal): Promise<Slice[]>;
  close(): Promise<void>;
}

/** The cell's one transactional writer. */
export interface Writer {
  /**
   * Appends all the records or none, keeping their order within each partition, and gives the last one's
   * position. After a rejection the outcome is unknown and the writer is useless: it may have been fenced.
   */
  commit(records: readonly OutgoingRecord[]): Promise<Position>;
  close(): Promise<void>;
}

export interface Lease {
  /** Never empty. */
  readonly partitions: readonly number[];
  /** Aborts when the member's partitions change, or it can no longer be sure of them. */
  readonly lost: AbortSignal;
}

/** A place in a group that shares a topic's partitions evenly. A member keeps what it has wherever that allows. */
export interface Membership {
  /** Waits, through any outage, until the group confirms after this call that the member holds a partition. */
  lease(signal: AbortSignal): Promise<Lease>;
  /** Hands the member's partitions to the others at once. */
  leave(): Promise<void>;
}

/** One cell's topics. A call rejects within seconds when the log can't be reached, and may then be made again. */
export interface Log {
  /** What to call it in a message such as "waiting for Kafka at 127.0.0.1:9092". */
  readonly name: string;
  /** Connects, and creates the topics that are missing. Call it until it succeeds, before anything else. */
  connect(): Promise<void>;
  /** The high watermark of each of the topic's partitions: it counts transactions that are still open. */
  ends(topic: Topic): Promise<number[]>;
  /** Appends durably, keeping the order within each partition, and gives each record's position. */
  append(records: readonly OutgoingRecord[]): Promise<Position[]>;
  reader(): Reader;
  /** Fences every earlier writer: once this resolves, none of them can commit. */
  writer(): Promise<Writer>;
  join(group: string, topic: Topic): Membership;
  /** Also closes every reader, writer and membership that it made. */
  close(): Promise<void>;
}
