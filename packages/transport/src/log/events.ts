import { checkJsonValue, decodeJson, type EventDocument, type JsonTopic } from '@berth/api';
import type { LogSlice } from './log.ts';

/** The records as `berth tail` and `/v1/events` show them. Anyone can write a record, so it may not be JSON. */
export function eventDocumentsOf({ topic, partition, records }: LogSlice): EventDocument[] {
  return records.map(({ offset, key, value }) => ({
    topic: topic as JsonTopic,
    partition,
    offset,
    key: key?.toString() ?? null,
    value: value && jsonOrText(value),
  }));
}

/** Higher than the limit on a message's nesting depth, because a claim record wraps its request. */
const MAX_DEPTH = 1000;

function jsonOrText(value: Buffer): unknown {
  const decoded = decodeJson(value);
  return decoded.ok && !checkJsonValue(decoded.message, MAX_DEPTH) ? decoded.message : value.toString();
}
