import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, lstatSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Commit, Entity } from '@berth/contracts';
import { decodeValue, encodeValue } from '@berth/ledger';
import { FatalError } from '@berth/runtime';
import type { Snapshot } from './snapshot.ts';

// A backup is JSON Lines: the ledger's records, the commit last, and then a seal with the digest of those lines.
// The services trust the ledger, so nothing is restored from a file that has changed since it was written.

/** Only its owner can read it, as it holds specs. An older file of the name is replaced only by a whole one. */
export async function writeBackupFile(path: string, snapshot: Snapshot): Promise<void> {
  // The rename would take the place of a pipe, a link or a device, such as /dev/stdout.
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
  if (lines.pop() !== sealOf(lines))
    throw new FatalError('it is not a backup, or was cut short or changed since it was written');
  const records = lines.map((line) => decodeValue(line));
  return { commit: records.pop() as Commit, entities: records as Entity[] };
}

/** Newer Nodes' own line reader also breaks at U+2028, which JSON leaves as it is in a name or a spec. */
async function readLines(path: string): Promise<string[]> {
  const lines = [''];
  for await (const chunk of createReadStream(path, 'utf8')) {
    const [rest, ...next] = chunk.split('\n');
    lines.push(lines.pop() + rest, ...next);
  }
  return lines;
}

function* linesOf({ entities, commit }: Snapshot): Iterable<string> {
  const lines = [...entities, commit].map((record) => encodeValue(record));
  for (const line of [...lines, sealOf(lines)]) yield `${line}\n`;
}

function sealOf(lines: readonly string[]): string {
  const digest = createHash('sha256');
  for (const line of lines) digest.update(`${line}\n`);
  return JSON.stringify({ type: 'seal', sha256: digest.digest('hex') });
}
