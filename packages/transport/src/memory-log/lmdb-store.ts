import { existsSync } from 'node:fs';
import { mkdir, rm, statfs } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ARCHIVE_TOPICS, type ArchiveTopic, isArchiveTopic } from '@berth/api';
import { FatalError } from '@berth/base';
import { type Database, open, type RootDatabase } from 'lmdb';
import type { LogRecord } from '../log/log.ts';
import { retentionMsOf } from '../log/retention.ts';
import { LmdbArchive } from './lmdb-archive.ts';
import { readLedgerFile, type StoredLog } from './lmdb-file.ts';
import { digestOf, type EndOffsets, encode, FORMAT, META, RECORDS, updateChecksum } from './lmdb-format.ts';
import type { StoredRecords } from './partition.ts';
import type { StagedRecord } from './topics.ts';

const FILE = 'ledger.mdb';
/** Enough for LMDB's lock files, which it maps into memory: without room for those, it dies of SIGBUS. */
const MIN_FREE_BYTES = 256 * 1024;
/** LMDB reports a write that the disk took only in part as EIO. */
const OUT_OF_SPACE: readonly unknown[] = (['ENOSPC', 'EDQUOT', 'EFBIG', 'EIO'] as const).flatMap((name) => [
  name,
  constants.errno[name],
]);
const FREE_SOME_SPACE = 'Free some space on its disk and start Berth again: nothing that was answered is lost';

/** What an in-process log keeps across restarts. */
export interface LedgerStore {
  readonly archives?: Readonly<Record<ArchiveTopic, StoredRecords>>;
  /** Returns the content once, and keeps no copy. */
  load(): StoredLog;
  /** Applies the ledger records, archives those of `staged` that it keeps and replaces the end offsets, all or none. */
  save(change: StoredLog, staged?: readonly StagedRecord[]): Promise<void>;
  /** Saves the end offsets a last time, if they are given. */
  close(ends?: EndOffsets): Promise<void>;
}

/** Opens or creates the store in a directory, which no other process may be using. */
export async function openLedgerStore(directory: string, historyDays?: number): Promise<LedgerStore> {
  const path = join(directory, FILE);
  let unlock: (() => Promise<void>) | undefined;
  let root: RootDatabase | undefined;
  let isNew = false;
  try {
    // Only the owner may enter the directory, because specs in the ledger may hold secrets.
    await mkdir(directory, { recursive: true, mode: 0o700 });
    const { bavail, bsize, blocks } = await statfs(directory);
    if (blocks > 0 && bavail * bsize < MIN_FREE_BYTES)
      throw new FatalError(`can't open the ledger in ${path}: the disk is full. ${FREE_SOME_SPACE}`);
    unlock = await lockDirectory(directory);
    isNew = !existsSync(path);
    const stored = isNew ? { ledger: [], ends: {}, checksum: 0 } : await readLedgerFile(path, ARCHIVE_TOPICS);
    root = open({ path, overlappingSync: false });
    return new LmdbLedgerStore(path, root, stored, unlock, historyDays);
  } catch (error) {
    await root?.close();
    // Half a new file would count as damaged.
    if (isNew) await rm(path, { force: true });
    await unlock?.();
    throw storageError(`open the ledger in ${path}`, error);
  }
}

/** Returns a read-only copy. The store may be in use, because LMDB shows readers only complete transactions. */
export async function snapshotLedgerStore(directory: string): Promise<LedgerStore> {
  const path = join(directory, FILE);
  const stored = await readLedgerFile(path).catch((error: unknown) => {
    throw storageError(`read the ledger in ${path}`, error);
  });
  const save = (): Promise<never> => Promise.reject(new FatalError('a snapshot of the ledger is read-only'));
  return { load: () => stored, save, close: async () => {} };
}

class LmdbLedgerStore implements LedgerStore {
  readonly archives: Readonly<Record<ArchiveTopic, LmdbArchive>>;
  readonly #path: string;
  readonly #root: RootDatabase;
  readonly #meta: Database<unknown, 'format' | 'ends'>;
  readonly #records: Database<Buffer, Buffer>;
  readonly #unlock: () => Promise<void>;
  readonly #stored: StoredLog;
  /** The checksum of the records. */
  #checksum: number;
  /** After a failed write the disk may be ahead of the in-memory log, so all later writes are refused. */
  #writeError: FatalError | undefined;

  constructor(
    path: string,
    root: RootDatabase,
    stored: StoredLog & { checksum: number },
    unlock: () => Promise<void>,
    historyDays?: number,
  ) {
    this.#path = path;
    this.#root = root;
    this.#stored = stored;
    this.#checksum = stored.checksum;
    this.#unlock = unlock;
    this.#meta = root.openDB(META);
    this.#records = root.openDB(RECORDS);
    const archive = (topic: ArchiveTopic): LmdbArchive =>
      new LmdbArchive(root, topic, retentionMsOf(topic, historyDays));
    this.archives = { history: archive('history'), usage: archive('usage') };
    if (this.#meta.get('format') === undefined) this.#meta.putSync('format', FORMAT);
  }

  load(): StoredLog {
    return { ledger: this.#stored.ledger.splice(0), ends: this.#stored.ends };
  }

  async save({ ledger, ends }: StoredLog, staged: readonly StagedRecord[] = []): Promise<void> {
    if (this.#writeError) throw this.#writeError;
    try {
      // When one of the library's asynchronous commits fails, it prints a stack trace and leaves rejections unhandled.
      this.#root.transactionSync(() => {
        for (const record of ledger) this.#apply(record);
        this.#archive(staged);
        this.#meta.putSync('ends', { ...ends, checksum: updateChecksum(this.#checksum, JSON.stringify(ends)) });
      });
    } catch (error) {
      this.#writeError = storageError(`write the ledger in ${this.#path}`, error);
      throw this.#writeError;
    }
    // Lets the gateway serve its callers between two commits.
    await setImmediate();
  }

  async close(ends?: EndOffsets): Promise<void> {
    try {
      if (ends && !this.#writeError) await this.save({ ledger: [], ends });
    } finally {
      await this.#root.close();
      await this.#unlock();
    }
  }

  #archive(staged: readonly StagedRecord[]): void {
    for (const { position, record } of staged)
      if (isArchiveTopic(position.topic)) this.archives[position.topic].append(record);
    const now = staged[0]?.record.time;
    if (now !== undefined) for (const archive of Object.values(this.archives)) archive.expire(now);
  }

  #apply({ offset, key, value }: LogRecord): void {
    if (key === null) throw new Error('a ledger record needs a key');
    const digest = digestOf(key);
    const encoded = value ? encode(offset, key, value) : undefined;
    this.#checksum = updateChecksum(this.#checksum, encoded, this.#records.get(digest));
    if (encoded) this.#records.putSync(digest, encoded);
    else this.#records.removeSync(digest);
  }
}

function storageError(action: string, cause: unknown): FatalError {
  if (cause instanceof FatalError) return cause;
  const { message, code } = cause as Error & { code?: unknown };
  const problem = OUT_OF_SPACE.includes(code)
    ? `the disk is full, or failing (${message.split(': ')[0]}). ${FREE_SOME_SPACE}`
    : message;
  return new FatalError(`can't ${action}: ${problem}`, { cause });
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
  const holders = (): number[] => [...database.readerList().matchAll(ACTIVE_READER)].map((row) => Number(row[1]));
  database.readerCheck();
  // A holder in another container may have our process id, and LMDB would then give us no transaction.
  const transaction = holders().length === 0 ? database.useReadTransaction() : undefined;
  const unlock = async (): Promise<void> => {
    transaction?.done();
    await database.close();
  };
  const all = holders();
  if (transaction && all.length <= 1) return unlock;
  await unlock();
  const holder = all.find((id) => id !== process.pid) ?? `${process.pid}, perhaps of another container`;
  throw new FatalError(`${directory} is in use by process ${holder}; stop it, or use another directory`);
}
