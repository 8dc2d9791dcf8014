// The records of the topics `history` and `usage`. They are stored data: changing one needs a new key.
import type { ArchiveTopic, HistoryEvent } from '@berth/api';
import type { OutgoingRecord } from '@berth/transport';

/** The key of every record, which is the version of its format. */
export const ARCHIVE_FORMAT = '1';
/** A record is ended at this length. With one more line it is still within what a topic takes. */
const RECORD_CHARACTERS = 128 * 1024;

/** A record's value is JSON Lines. Each line starts with its time, which never decreases along a topic. */
interface ArchiveLine {
  readonly time: number;
}

export type HistoryLine = ArchiveLine & Omit<HistoryEvent, 'time'>;

/** What a tenant has allocated of a class. The tenant '' stands for none. */
export type Level = readonly [tenant: string, resourceClass: string, amount: number];

/** The levels from this time on. */
export interface UsageLine extends ArchiveLine {
  /** Every level that this line and the next ones of the same time don't give is 0. */
  readonly reset?: true;
  readonly levels: readonly Level[];
}

/** Packs encoded lines into as few records as their size allows. */
export function archiveRecords(topic: ArchiveTopic, lines: readonly string[]): OutgoingRecord[] {
  const records: OutgoingRecord[] = [];
  for (let index = 0; index < lines.length; ) {
    let value = '';
    while (index < lines.length && value.length < RECORD_CHARACTERS) value += `${lines[index++]}\n`;
    records.push({ topic, key: ARCHIVE_FORMAT, value });
  }
  return records;
}

const TIME_AT = '{"time":'.length;

/** Reads the time of the line that starts at this index, without parsing the rest. */
export function timeOfLineAt(lines: Buffer, index: number): number {
  return Number(lines.toString('latin1', index + TIME_AT, lines.indexOf(',', index)));
}
