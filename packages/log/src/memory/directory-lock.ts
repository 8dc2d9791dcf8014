import { join } from 'node:path';
import { FatalError } from '@berth/runtime';
import { open } from 'lmdb';

/** A row of LMDB's reader table (process, thread, transaction) whose transaction is open. */
const ACTIVE_READER = /^\s*(\d+) \S+ \d+$/gm;

/**
 * Takes the directory for this process, and gives the function that frees it. The lock is a read transaction:
 * LMDB lists those across processes and drops a dead process's. It is held on an empty database of its own,
 * since on the ledger's it would stop pages from being reused.
 */
export async function lockDirectory(directory: string): Promise<() => Promise<void>> {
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
