import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, lstatSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { FatalError } from '@berth/base';
import type { Commit } from '../formats/commit.ts';
import type { Entity } from '../formats/entities.ts';
import { decodeLedgerValue, encodeLedgerValue } from '../formats/ledger-records.ts';
import type { Snapshot } from './snapshot.ts';

// A backup is JSON Lines: the ledger's entities, then the commit record, then a `seal` line with the SHA-256 of the
// lines before it. The services trust the ledger, so a file that has changed since it was written is never restored.

/** Only the owner can read the file, as specs may hold secrets. An older file is replaced atomically. */
export async function writeBackupFile(path: string, snapshot: Snapshot): Promise<void> {
  // The rename below would replace a pipe, a link or a device such as /dev/stdout, instead of writing to it.
  if (path === '-' || lstatSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw new FatalError('a backup goes to a plain file, not to a stream, a link or a folder');
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await pipeline(linesOf(snapshot), createWriteStream(partial, { mode: 0o600, flush: true }));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

export async function readBackupFile(path: string): Promise<Snapshot> {
  const lines = (await readLines(path)).map((line) => line.trim()).filter((line) => line !== '');
  if (lines.pop() !== checksumLine(lines))
    throw new FatalError('it is not a backup, or was cut short or changed since it was written');
  const records = lines.map((line) => decodeLedgerValue(line));
  return { commit: records.pop() as Commit, entities: records as Entity[] };
}

/** Newer versions of `readline` also split at U+2028, which JSON leaves unescaped in a name or a spec. */
async function readLines(path: string): Promise<string[]> {
  const lines = [''];
  for await (const chunk of createReadStream(path, 'utf8')) {
    const [rest, ...next] = chunk.split('\n');
    lines.push(lines.pop() + rest, ...next);
  }
  return lines;
}

function* linesOf({ entities, commit }: Snapshot): Iterable<string> {
  const lines = [...entities, commit].map((record) => encodeLedgerValue(record));
  for (const line of [...lines, checksumLine(lines)]) yield `${line}\n`;
}

function checksumLine(lines: readonly string[]): string {
  const digest = createHash('sha256');
  for (const line of lines) digest.update(`${line}\n`);
  return JSON.stringify({ type: 'seal', sha256: digest.digest('hex') });
}
