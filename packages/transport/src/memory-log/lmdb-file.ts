import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { access, constants } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { deserialize } from 'node:v8';
import type { ArchiveTopic } from '@berth/api';
import { FatalError } from '@berth/base';
import type { LogRecord } from '../log/log.ts';
import { decode, type EndOffsets, FORMAT } from './lmdb-format.ts';
import type { ReaderOutput } from './lmdb-reader.ts';

const READER = import.meta.url.endsWith('.ts') ? 'lmdb-reader-from-source.js' : 'lmdb-reader.js';
const CRASH_SIGNALS = ['SIGBUS', 'SIGSEGV', 'SIGABRT', 'SIGFPE', 'SIGILL', 'SIGTRAP'];

export interface StoredLog {
  /** In offset order. */
  readonly ledger: LogRecord[];
  readonly ends: Partial<EndOffsets>;
}

/**
 * Reads and checks the file, which may be in use. A child process does that, for two reasons. LMDB maps the file
 * into memory and trusts it, so a damaged one kills its reader. And LMDB's locks are by process id, so the first
 * processes of two containers, which both have the id 1, can't read one file.
 */
export async function readLedgerFile(
  path: string,
  archives: readonly ArchiveTopic[] = [],
): Promise<StoredLog & { readonly checksum: number }> {
  await access(path, constants.R_OK);
  let output = await runReader(path, archives);
  // The reader may itself have had the id of a process in another container. The next one has another.
  if (output.type === 'failed') output = await runReader(path, archives);
  if (output.type === 'read') {
    const ledger = output.records.map(decode).sort((one, other) => one.offset - other.offset);
    return { ledger, ends: output.ends, checksum: output.checksum };
  }
  throw new FatalError(
    output.type === 'other-format'
      ? `${path} has format ${output.format}, and this release reads format ${FORMAT}; upgrade Berth`
      : `${path} is damaged or cut short (${output.message}); move its folder aside, and run berth restore with a backup`,
  );
}

async function runReader(path: string, archives: readonly ArchiveTopic[]): Promise<ReaderOutput> {
  const program = fileURLToPath(new URL(READER, import.meta.url));
  const reader = spawn(process.execPath, [program, path, ...archives], { stdio: ['ignore', 'pipe', 'ignore'] });
  const [output, [status, signal]] = await Promise.all([buffer(reader.stdout), once(reader, 'close')]);
  if (CRASH_SIGNALS.includes(signal)) return { type: 'failed', message: `reading it caused a ${signal}` };
  if (status !== 0) throw new Error(`its reader ended with ${signal ?? `status ${status}`}`);
  return deserialize(output);
}
