// The program that `readLedgerFile` runs. It reads the file that its argument names, and writes a `ReaderOutput`.
// The names of archives to check may follow.
import { statSync } from 'node:fs';
import { serialize } from 'node:v8';
import { open, type RootDatabase } from 'lmdb';
import { decode, digestOf, FORMAT, META, RECORDS, type StoredEnds, updateChecksum } from './lmdb-format.ts';

export type ReaderOutput =
  | { readonly type: 'read'; readonly ends: StoredEnds; readonly records: Buffer[]; readonly checksum: number }
  | { readonly type: 'other-format'; readonly format: number }
  | { readonly type: 'failed'; readonly message: string };

/** An archive may have gigabytes, so it is read whole only if the file may have lost its end. */
function checkArchive(root: RootDatabase, path: string, name: string): void {
  const { lastPageNumber, pageSize } = root.getStats() as { lastPageNumber: number; pageSize: number };
  const limit = statSync(path).size < (lastPageNumber + 1) * pageSize ? undefined : 1;
  const archive: ReturnType<RootDatabase['openDB']> | undefined = root.openDB({ name, compression: true });
  for (const reverse of [false, true])
    for (const { value } of archive?.getRange({ reverse, limit }) ?? [])
      if (!Array.isArray(value)) throw new Error(`a record of its ${name} is damaged`);
}

function read(path: string, archives: readonly string[]): ReaderOutput {
  const root = open({ path, readOnly: true });
  const [meta, database] = [root.openDB(META), root.openDB<Buffer, Buffer>(RECORDS)];
  const format: unknown = meta?.get('format');
  if (typeof format !== 'number') throw new Error('it has no format number');
  if (format !== FORMAT) return { type: 'other-format', format };
  for (const name of archives) checkArchive(root, path, name);
  const transaction = root.useReadTransaction();
  const { checksum: expected, ...ends }: StoredEnds = meta.get('ends', { transaction }) ?? {};
  const records: Buffer[] = [];
  let checksum = 0;
  for (const { key, value } of database.getRange({ transaction })) {
    if (!digestOf(decode(value).key).equals(key)) throw new Error('a record does not match its key');
    records.push(value);
    checksum = updateChecksum(checksum, value);
  }
  if (expected !== undefined && expected !== updateChecksum(checksum, JSON.stringify(ends)))
    throw new Error('its checksum is wrong');
  return { type: 'read', ends, records, checksum };
}

try {
  process.stdout.write(serialize(read(String(process.argv[2]), process.argv.slice(3))));
} catch (error) {
  process.stdout.write(serialize({ type: 'failed', message: (error as Error).message }));
}
