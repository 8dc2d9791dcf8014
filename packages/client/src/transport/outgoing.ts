import {
  checkJsonValue,
  checkSize,
  countBoots,
  type InputTopic,
  isObject,
  keyOf,
  labelOf,
  type Reason,
  type Result,
  stringifyJson,
  topicOf,
} from '@berth/api';

const CHUNK_CHARACTERS = 1024 * 1024;

export interface MessageRecord {
  readonly topic: InputTopic;
  readonly key: string | null;
  readonly value: string;
  /** For a batch, its number of boots. Each gets a result besides the batch's own. */
  readonly boots?: number;
}

/** Either a record that is ready to send, or the `invalid` result of a message that is too large to send. */
export type OutgoingMessage =
  | { readonly record: MessageRecord; readonly result?: undefined }
  | { readonly record?: undefined; readonly result: Result };

/** The results of a list of messages, up to the first that has none, and the error that ended the wait for that one. */
export interface Delivery {
  readonly results: Result[];
  readonly failure?: Error;
}

export function recordOf(message: unknown): MessageRecord {
  return {
    topic: topicOf(message),
    key: keyOf(labelOf(message)),
    value: stringifyJson(message),
    boots: countBoots(message) || undefined,
  };
}

/** Encodes a message, checks its size, and adds an id if it has none: a report without an id gets no result. */
export function prepareMessage(input: unknown, newId: () => string): OutgoingMessage {
  const message = isObject(input) && input.id === undefined ? { ...input, id: newId() } : input;
  const problem = checkJsonValue(message);
  if (problem) return { result: invalidResult(message, problem, newId) };
  const record = recordOf(message);
  const tooLong = checkSize('the message', Buffer.byteLength(record.value));
  return tooLong ? { result: invalidResult(message, tooLong, newId) } : { record };
}

export function* prepareMessages(messages: readonly unknown[], newId: () => string): Iterable<OutgoingMessage> {
  for (const message of messages) yield prepareMessage(message, newId);
}

/** A chunk ends once it has `maxMessages`, counting the boots in batches, or passes a megabyte. */
export function* splitMessages(messages: Iterable<OutgoingMessage>, maxMessages: number): Iterable<OutgoingMessage[]> {
  let [chunk, count, characters] = [[] as OutgoingMessage[], 0, 0];
  for (const message of messages) {
    chunk.push(message);
    count += message.record?.boots ?? 1;
    characters += message.record?.value.length ?? 0;
    if (count < maxMessages && characters < CHUNK_CHARACTERS) continue;
    yield chunk;
    [chunk, count, characters] = [[], 0, 0];
  }
  if (chunk.length > 0) yield chunk;
}

/**
 * Splits messages into chunks that can be sent at once without losing their order. `reports` and `commands` have one
 * partition each, so consecutive messages for either form one chunk. Each request is its own chunk.
 */
export function* orderedChunks(messages: readonly OutgoingMessage[]): Iterable<OutgoingMessage[]> {
  let chunk: OutgoingMessage[] = [];
  let topic: InputTopic | undefined;
  for (const message of messages) {
    const { record } = message;
    if (record && topic && (topic === 'requests' || topic !== record.topic)) {
      yield chunk;
      chunk = [];
    }
    topic = record?.topic ?? topic;
    chunk.push(message);
  }
  if (chunk.length > 0) yield chunk;
}

export function recordsIn(outgoing: readonly OutgoingMessage[]): MessageRecord[] {
  return outgoing.flatMap(({ record }) => record ?? []);
}

/** Merges the cell's results with the locally made ones, in message order, up to the first missing result. */
export function mergeResults(
  outgoing: readonly OutgoingMessage[],
  results: ReadonlyArray<Result | undefined>,
): Result[] {
  let next = 0;
  const merged = outgoing.map(({ result }) => result ?? results[next++]);
  const missing = merged.indexOf(undefined);
  return (missing < 0 ? merged : merged.slice(0, missing)) as Result[];
}

export function invalidResult(message: unknown, reason: Reason, newId: () => string): Result {
  const { id = newId(), ...subject } = labelOf(message);
  return { type: 'result', id, ...subject, status: 'invalid', reason, time: new Date().toISOString() };
}
