import type { Position, Topic } from '@berth/api';

export interface OutgoingRecord {
  readonly topic: Topic;
  /** The key chooses the partition. On Kafka that is done with the standard murmur2 partitioner. */
  readonly key: string | Buffer | null;
  /** Null is a tombstone. */
  readonly value: string | Buffer | null;
}

export interface LogRecord {
  readonly offset: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
}

/** A record as a reader gets it. Its times are in milliseconds since the epoch. */
export interface TimedRecord extends LogRecord {
  /** When the log took the record. On a Kafka topic without LogAppendTime it is unknown, and this equals `sentAt`. */
  readonly time: number;
  /** When the record was sent, by its sender's clock. It equals `time` if the sender gave none. */
  readonly sentAt: number;
}

/** What one poll read from one partition. */
export interface LogSlice {
  readonly topic: Topic;
  readonly partition: number;
  /** Committed records from the cursor on, in order. Offsets may have gaps, and a slice may end inside a transaction. */
  readonly records: readonly TimedRecord[];
  /** The offset to read next. It advances past gaps even when there are no records. */
  readonly next: number;
  /** Whether nothing more could be read from the partition at the time. */
  readonly caughtUp: boolean;
  /** How many offsets from the cursor on had already been deleted by retention, and were skipped. */
  readonly expired: number;
}

/** Reads from the positions (cursors) that the caller passes, one poll at a time. Readers never delay one another. */
export interface LogReader {
  /**
   * Reads at most about a megabyte from each cursor, but always at least one whole record. Returns as soon as any
   * cursor can advance, or after `waitMs`. A partition whose broker has not responded by then has no slice. Rejects
   * when the signal aborts or the log is unreachable, with LogTruncated if records before a cursor have been lost,
   * and with another FatalError if a cursor is past the end of its partition.
   */
  poll(cursors: readonly Position[], waitMs: number, signal: AbortSignal): Promise<LogSlice[]>;
  close(): Promise<void>;
}

/** The cell's one transactional writer. */
export interface LogWriter {
  /**
   * Appends all of the records or none, keeping their order within each partition, and returns the last record's
   * position. After a rejection the outcome is unknown, and the writer can't be used again: it may have been fenced.
   * Records for an archive topic that the writer may not use are left out, for as long as the writer lives.
   */
  commit(records: readonly OutgoingRecord[]): Promise<Position>;
  close(): Promise<void>;
}

export interface Lease {
  /** Never empty. */
  readonly partitions: readonly number[];
  /** Aborts when the member's partitions change, or when it can no longer be sure that it holds them. */
  readonly lost: AbortSignal;
}

/** Membership of a consumer group, which shares a topic's partitions evenly and moves as few as it can. */
export interface ConsumerMembership {
  /** Waits, through any outage, until the group confirms after this call that the member holds a partition. */
  lease(signal: AbortSignal): Promise<Lease>;
  /** Leaves the group, which reassigns the member's partitions at once. */
  leave(): Promise<void>;
}

/** One cell's topics. When the log is unreachable, a call rejects within seconds and may be retried. */
export interface Log {
  /** The name to use in a message such as "waiting for Kafka at 127.0.0.1:9092". */
  readonly name: string;
  /** Connects, and creates any missing topics. Call it until it succeeds, before any other method. */
  connect(): Promise<void>;
  /** The high watermark of each partition, even of one just added. It includes transactions that are still open. */
  endOffsets(topic: Topic): Promise<number[]>;
  /** Appends durably, keeping the order within each partition, and returns each record's position. */
  append(records: readonly OutgoingRecord[]): Promise<Position[]>;
  reader(): LogReader;
  /** Opens the writer and fences every earlier one: once this resolves, none of them can commit. */
  writer(): Promise<LogWriter>;
  joinGroup(group: string, topic: Topic): ConsumerMembership;
  /** How many members the group has. Undefined if this client isn't allowed to know. */
  groupSize(group: string): Promise<number | undefined>;
  /** Also closes every reader, writer and membership of this log. */
  close(): Promise<void>;
}
