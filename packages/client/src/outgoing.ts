import {
  bootsIn,
  type InputTopic,
  isObject,
  keyOf,
  labelOf,
  overnested,
  oversized,
  type Reason,
  type Result,
  topicOf,
} from '@berth/contracts';

export interface MessageRecord {
  readonly topic: InputTopic;
  readonly key: string | null;
  readonly value: string;
  /** For a batch, how many results there will be besides its own. */
  readonly boots?: number;
}

/** A message that is ready to go, or the answer to one that no log would take. */
export type Outgoing =
  | { readonly record: MessageRecord; readonly answer?: undefined }
  | { readonly record?: undefined; readonly answer: Result };

export function recordOf(message: unknown): MessageRecord {
  return {
    topic: topicOf(message),
    key: keyOf(labelOf(message)),
    value: JSON.stringify(message),
    boots: bootsIn(message) || undefined,
  };
}

/** Gives the message an id, without which a report would get no result. */
export function prepare(input: unknown, newId: () => string): Outgoing {
  const message = isObject(input) && input.id === undefined ? { ...input, id: newId() } : input;
  const tooDeep = overnested(message);
  if (tooDeep) return { answer: invalid(message, tooDeep, newId) };
  const record = recordOf(message);
  const tooLong = oversized('the message', Buffer.byteLength(record.value));
  return tooLong ? { answer: invalid(message, tooLong, newId) } : { record };
}

export function recordsIn(outgoing: readonly Outgoing[]): MessageRecord[] {
  return outgoing.flatMap(({ record }) => record ?? []);
}

/** Puts the results of the records among the ready answers, as far as the first message that has neither. */
export function answersTo(
  outgoing: readonly Outgoing[],
  results: ReadonlyArray<Result | undefined>,
): Result[] {
  let next = 0;
  const answers = outgoing.map(({ answer }) => answer ?? results[next++]);
  const missing = answers.indexOf(undefined);
  return (missing < 0 ? answers : answers.slice(0, missing)) as Result[];
}

function invalid(message: unknown, reason: Reason, newId: () => string): Result {
  const { id = newId(), ...subject } = labelOf(message);
  return { type: 'result', id, ...subject, status: 'invalid', reason };
}
