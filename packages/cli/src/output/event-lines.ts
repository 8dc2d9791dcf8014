import {
  deadLetterSchema,
  type EventDocument,
  isObject,
  keyOf,
  labelOf,
  resultSchema,
  stringifyJson,
  type Topic,
} from '@berth/api';
import { escapeUnprintable } from '@berth/base/program';
import { resultLines, shortTime } from './result-lines.ts';
import { styled } from './terminal.ts';

const MAX_TEXT_LENGTH = 300;
/** Fields that the line shows elsewhere, or that are of no use to a reader. */
const HIDDEN_FIELDS = ['type', 'v', 'id'];

/** Formats one record for `berth watch`, with the time it was seen and, if several are watched, its topic. */
export function eventLines(event: EventDocument, seenAt: Date, watched: readonly Topic[]): string[] {
  const width = Math.max(...watched.map((topic) => topic.length));
  const margin = `${shortTime(seenAt.toISOString())}  ${watched.length > 1 ? `${event.topic.padEnd(width)}  ` : ''}`;
  return bodyOf(event).map((line, index) => (index === 0 ? styled('dim', margin) : ' '.repeat(margin.length)) + line);
}

/** Anyone with access to Kafka can write a record, so no record is assumed to match its topic's schema. */
function bodyOf({ topic, key, value }: EventDocument): string[] {
  const result = topic === 'results' && resultSchema.safeParse(value).data;
  if (result) return resultLines(result);
  const deadLetter = topic === 'dead-letters' && deadLetterSchema.safeParse(value).data;
  if (deadLetter) {
    const { position, reason, record } = deadLetter;
    return [
      `${styled('red', reason.code)}  ${truncate(`${position}  ${reason.message}`)}`,
      `  ${truncate(record ?? '(no value)')}`,
    ];
  }
  if (value === null) return [`${styled('dim', 'deleted')} ${truncate(key ?? '')}`];
  if (!isObject(value)) return [truncate(typeof value === 'string' ? value : stringifyJson(value))];
  const label = labelOf(value);
  const subject = keyOf(label);
  const fields = Object.entries(value)
    .filter(([field, inner]) => !HIDDEN_FIELDS.includes(field) && !(inner === subject && Object.hasOwn(label, field)))
    .map(([field, inner]) => `${field}=${stringifyJson(inner)}`);
  const type = typeof value.type === 'string' ? value.type : '(no type)';
  return [`${styled('bold', truncate(type).padEnd(8))} ${truncate([subject ?? [], fields].flat().join('  '))}`];
}

function truncate(text: string): string {
  return escapeUnprintable(text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text);
}
