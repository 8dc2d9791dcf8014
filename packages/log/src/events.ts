import { decodeJson, type EventDocument, overnested } from '@berth/contracts';
import type { Slice } from './log.ts';

/** The records as they are shown to those who watch a topic. Anyone may have written them, in any form. */
export function eventsIn({ topic, partition, records }: Slice): EventDocument[] {
  return records.map(({ offset, key, value }) => ({
    topic,
    partition,
    offset,
    key: key?.toString() ?? null,
    value: value && jsonOrText(value),
  }));
}

/** A claim wraps its request, so the bound on a message's depth is too tight here. */
const DEEPEST = 1000;

function jsonOrText(value: Buffer): unknown {
  const decoded = decodeJson(value);
  return decoded.ok && !overnested(decoded.message, DEEPEST) ? decoded.message : value.toString();
}
