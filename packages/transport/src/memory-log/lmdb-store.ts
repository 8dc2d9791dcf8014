import { createHash } from 'node:crypto';
import { access, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Topic } from '@berth/api';
import { FatalError } from '@berth/base';
import { type Database, open, type RootDatabase } from 'lmdb';
import type { LogRecord } from '../log/log.ts';

/*
 * Format 1. `ledger.mdb` holds two databases:
 *   meta      "format" → 1, and "ends" → { topic: [end offset of each partition] }, both as JSON
 *   records   SHA-256 of a record's key → offset (8 bytes), key length (4 bytes), key, value; big-endian
 * Keys are hashed because they may be longer than LMDB allows.
 */
const FORMAT = 1;
const FILE = 'ledger.mdb';
const KEY_LENGTH_AT = 8;
const KEY_AT = 12;

export type EndOffsets = Record<Topic, number[]>;

export interface StoredLog {
  /** In offset order. */
  readonly ledger: LogRecord[];
  readonly ends: Partial<EndOffsets>;
}

/** What an in-process log keeps across restarts. */
export interface LedgerStore {
  load(): StoredLog;
  /** Applies the ledger records and replaces the end offsets, atomically and durably. */
  save(change: StoredLog): Promise<void>;
  /** Saves the end offsets a last time, if they are given. */
  close(ends?: EndOffsets): Promise<void>;
}

/** Opens or creates the store in a directory, which no other process may be using. */
export async function openLedgerStore(directory: string): Promise<LedgerStore> {
  let unlock: (() => Promise<void>) | undefined;
  let root: RootDatabase | undefined;
  try {
    // Only the owner may enter the directory, because specs in the ledger may hold secrets.
    await mkdir(directory, { recursive: true, mode: 0o700 });
    unlock = await lockDirectory(directory);
    root = open({ path: join(directory, FILE) });
    return new LmdbLedgerStore(directory, root, unlock);
  } catch (error) {
    await root?.close();
    await unlock?.();
    throw error instanceof FatalError ? error : storageError(`open the ledger in ${directory}`, error);
  }
}

/** Returns a read-only copy. The store may be in use, because LMDB shows readers only complete transactions. */
export async function snapshotLedgerStore(directory: string): Promise<LedgerStore> {
  const path = join(directory, FILE);
  let root: RootDatabase | undefined;
  try {
    // Checked first, because `open` would create the directory.
    await access(path);
    root = open({ path, readOnly: true });
    const stored = new LmdbLedgerStore(directory, root, async () => {}).load();
    const save = (): Promise<never> => Promise.reject(new FatalError('a snapshot of the ledger is read-only'));
    return { load: () => stored, save, close: async () => {} };
  } catch (error) {
    throw error instanceof FatalError ? error : storageError(`read the ledger in ${directory}`, error);
  } finally {
    await root?.close();
  }
}

class LmdbLedgerStore implements LedgerStore {
  readonly #directory: string;
  readonly #root: RootDatabase;
  readonly #meta: Database<unknown, 'format' | 'ends'>;
  readonly #records: Database<Buffer, Buffer>;
  readonly #unlock: () => Promise<void>;
  /** After a failed write the disk may be ahead of the in-memory log, so all later writes are refused. */
  #writeError: FatalError | undefined;

  constructor(directory: string, root: RootDatabase, unlock: () => Promise<void>) {
    this.#directory = directory;
    this.#root = root;
    this.#unlock = unlock;
    this.#meta = root.openDB({ name: 'meta', encoding: 'json' });
    const format = this.#meta.get('format');
    if (format === undefined) this.#meta.putSync('format', FORMAT);
    else if (format !== FORMAT) {
      throw new FatalError(
        `the ledger in ${directory} has format ${format}, and this release reads format ${FORMAT}; upgrade Berth`,
      );
    }
    this.#records = root.openDB({ name: 'records', encoding: 'binary', keyEncoding: 'binary' });
  }

  load(): StoredLog {
    const ledger = Array.from(this.#records.getRange(), ({ value }) => decode(value));
    ledger.sort((one, other) => one.offset - other.offset);
    return { ledger, ends: (this.#meta.get('ends') as EndOffsets | undefined) ?? {} };
  }

  async save({ ledger, ends }: StoredLog): Promise<void> {
    if (this.#writeError) throw this.#writeError;
    try {
      // Unlike a plain transaction, a child transaction is rolled back if its callback throws.
      await this.#root.childTransaction(() => {
        for (const record of ledger) this.#apply(record);
        this.#meta.putSync('ends', ends);
      });
      await this.#root.flushed;
    } catch (error) {
      this.#writeError = storageError(`write the ledger in ${this.#directory}`, error);
      throw this.#writeError;
    }
  }

  async close(ends?: EndOffsets): Promise<void> {
    try {
      if (ends && !this.#writeError) await this.save({ ledger: [], ends });
    } finally {
      await this.#root.close();
      await this.#unlock();
    }
  }

  #apply({ offset, key, value }: LogRecord): void {
    if (key === null) throw new Error('a ledger record needs a key');
    const digest = createHash('sha256').update(key).digest();
    if (value === null) this.#records.removeSync(digest);
    else this.#records.putSync(digest, encode(offset, key, value));
  }
}

function encode(offset: number, key: Buffer, value: Buffer): Buffer {
  const header = Buffer.allocUnsafe(KEY_AT);
  header.writeBigUInt64BE(BigInt(offset));
  header.writeUInt32BE(key.length, KEY_LENGTH_AT);
  return Buffer.concat([header, key, value]);
}

function decode(stored: Buffer): LogRecord {
  const valueAt = KEY_AT + stored.readUInt32BE(KEY_LENGTH_AT);
  const offset = Number(stored.readBigUInt64BE());
  return { offset, key: stored.subarray(KEY_AT, valueAt), value: stored.subarray(valueAt) };
}

function storageError(action: string, cause: unknown): FatalError {
  return new FatalError(`can't ${action}: ${(cause as Error).message}`, { cause });
}

/** Matches a row of LMDB's reader table (process, thread, transaction) that has an open transaction. */
const ACTIVE_READER = /^\s*(\d+) \S+ \d+$/gm;

/**
 * Locks the directory for this process, and returns the function that unlocks it. The lock is an open read transaction,
 * because LMDB lists those across processes and drops those of dead processes. It is held on a separate, empty
 * database: on the ledger's database it would stop LMDB from reusing pages.
 */
async function lockDirectory(directory: string): Promise<() => Promise<void>> {
  const database = open({ path: join(directory, 'owner.mdb'), overlappingSync: false });
  const transaction = database.useReadTransaction();
  const unlock = async (): Promise<void> => {
    transaction.done();
    await database.close();
  };
  const holders = [...database.readerList().matchAll(ACTIVE_READER)].map((row) => Number(row[1]));
  if (holders.length <= 1) return unlock;
  await unlock();
  const holder = holders.find((id) => id !== process.pid) ?? process.pid;
  throw new FatalError(`${directory} is in use by process ${holder}; stop it, or use another directory`);
}
