import { parseJson, stringifyJson } from '@berth/api';
import { FatalError } from '@berth/base';
import type { OutgoingRecord } from '@berth/transport';
import type { Commit } from './commit.ts';
import type { Entity } from './entities.ts';

/** The `v` of every record that is written. A record of format 1 has the same meaning in format 2. */
export const LEDGER_FORMAT = 2;

export const VERSION_PREFIX = `{"v":${LEDGER_FORMAT},`;

export function encodeLedgerValue(value: Entity | Commit): string {
  return VERSION_PREFIX + stringifyJson(value).slice(1);
}

/** Without a value, the record is a tombstone for its key. */
export function ledgerRecord(
  key: string,
  value: Entity | Commit | undefined,
): OutgoingRecord & { value: string | null } {
  return { topic: 'ledger', key, value: value ? encodeLedgerValue(value) : null };
}

/** Only placement-state writes the ledger, so a record of the right format is trusted. */
export function decodeLedgerValue(text: string): Entity | Commit {
  // Removing `v` from the text is much faster than removing it from the parsed object.
  if (text.startsWith(VERSION_PREFIX)) return parse(`{${text.slice(VERSION_PREFIX.length)}`);
  const { v, ...value } = parse(text);
  if (v >= 1 && v <= LEDGER_FORMAT) return value;
  throw new FatalError(
    v > LEDGER_FORMAT
      ? `the ledger has format ${v}, and this release reads formats up to ${LEDGER_FORMAT}: run a newer release`
      : 'the ledger holds a record without a format version, which Berth did not write',
  );
}

function parse(text: string): (Entity | Commit) & { readonly v: number } {
  try {
    return parseJson(text);
  } catch {
    // The parser's message would quote the record, which may contain a `spec`.
    throw new FatalError('the ledger holds a record that is not JSON, which Berth did not write');
  }
}
