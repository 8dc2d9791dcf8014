import type { Position, Topic } from '@berth/api';
import type { Log, LogRecord, OutgoingRecord } from '../log/log.ts';

export const NEVER_ABORTED = new AbortController().signal;

export function at(topic: Topic, offset = 0, partition = 0): Position {
  return { topic, partition, offset };
}

export function record(topic: Topic, value: string | null, key: string | null = value): OutgoingRecord {
  return { topic, key, value };
}

export function values(records: readonly LogRecord[]): Array<string | null> {
  return records.map(({ value }) => value && String(value));
}

/** Reads from a cursor to the current end of its partition. It leaves out the times, which differ in each run. */
export async function readToEnd(log: Log, cursor: Position): Promise<LogRecord[]> {
  const end = (await log.endOffsets(cursor.topic))[cursor.partition] ?? 0;
  const reader = log.reader();
  const slices: Array<readonly LogRecord[]> = [];
  for (let { offset } = cursor; offset < end; ) {
    const [slice] = await reader.poll([{ ...cursor, offset }], 1000, NEVER_ABORTED);
    slices.push(slice?.records ?? []);
    offset = slice?.next ?? offset;
  }
  await reader.close();
  return slices.flat().map(({ offset, key, value }) => ({ offset, key, value }));
}
