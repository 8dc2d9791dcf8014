import {
  deadLetterSchema,
  type EventDocument,
  isObject,
  keyOf,
  labelOf,
  resultSchema,
  type Topic,
} from '@berth/contracts';
import { resultLines } from '../result-lines.ts';
import { printable, styled } from '../terminal.ts';

const LONGEST_TEXT = 300;
/** What a line says in another place, or a reader has no use for. */
const UNSAID = ['type', 'v', 'id'];

/** A record, under the time at which it was seen and, when several are watched, its topic. */
export function eventLines(event: EventDocument, seenAt: Date, watched: readonly Topic[]): string[] {
  const width = Math.max(...watched.map((topic) => topic.length));
  const margin = `${seenAt.toTimeString().slice(0, 8)}  ${watched.length > 1 ? `${event.topic.padEnd(width)}  ` : ''}`;
  return bodyOf(event).map(
    (line, index) => (index === 0 ? styled('dim', margin) : ' '.repeat(margin.length)) + line,
  );
}

/** Anyone who reaches Kafka may have written a record, so none is taken to have its topic's form. */
function bodyOf({ topic, key, value }: EventDocument): string[] {
  const result = topic === 'results' && resultSchema.safeParse(value).data;
  if (result) return resultLines(result);
  const letter = topic === 'dead-letters' && deadLetterSchema.safeParse(value).data;
  if (letter) {
    const { position, reason, record } = letter;
    return [
      `${styled('red', reason.code)}  ${cut(`${position}  ${reason.message}`)}`,
      `  ${cut(record ?? '(no value)')}`,
    ];
  }
  if (value === null) return [`${styled('dim', 'deleted')} ${cut(key ?? '')}`];
  if (!isObject(value)) return [cut(typeof value === 'string' ? value : JSON.stringify(value))];
  const subject = keyOf(labelOf(value));
  const fields = Object.entries(value)
    .filter(
      ([field, inner]) =>
        !UNSAID.includes(field) && !(inner === subject && Object.hasOwn(labelOf(value), field)),
    )
    .map(([field, inner]) => `${field}=${JSON.stringify(inner)}`);
  const type = typeof value.type === 'string' ? value.type : '(no type)';
  return [`${styled('bold', cut(type).padEnd(8))} ${cut([subject ?? [], fields].flat().join('  '))}`];
}

function cut(text: string): string {
  return printable(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text);
}
