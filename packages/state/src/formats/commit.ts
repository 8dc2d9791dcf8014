/** The topics that placement-state reads. Each has one partition. */
export const STATE_INPUTS = ['reports', 'commands', 'claims'] as const;
export type StateInput = (typeof STATE_INPUTS)[number];

/** The last record of every step. A Kafka transaction holds one or more whole steps. */
export interface Commit {
  readonly type: 'commit';
  /** A random id that distinguishes this ledger from an earlier topic of the same name. */
  readonly ledger: string;
  readonly sequence: number;
  readonly time: number;
  /** The number of ledger records in the step before this one. */
  readonly changes: number;
  /** The next offset to read in each input. */
  readonly positions: Readonly<Record<StateInput, number>>;
  /** The number of claim ids issued so far. */
  readonly claimsIssued: number;
  /** The number of workloads created so far. */
  readonly arrivals: number;
  /** The number of entities in the state. With it, a reader can tell that it has missed no tombstone. */
  readonly entities?: number;
  /** The latest complete snapshot. */
  readonly snapshot?: SnapshotPointer;
  /** Marks a restore in progress. Until another commit replaces this one, the ledger holds only part of a state. */
  readonly restoring?: true;
}

/** Where a snapshot lies in the topic `snapshots`, and what it must contain. */
export interface SnapshotPointer {
  /** The offsets of its first and its last record. */
  readonly first: number;
  readonly last: number;
  /** Its records' keys start with this. Snapshots alternate between 0 and 1, so compaction keeps the last two. */
  readonly slot: number;
  /** The CRC-32 of its records' values. */
  readonly checksum: number;
  /** The snapshot and the ledger's records from this offset on give the state. */
  readonly replayFrom: number;
  /** When it was begun. */
  readonly time: number;
}
