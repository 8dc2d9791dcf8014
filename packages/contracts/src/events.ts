import { z } from 'zod';
import { TOPICS } from './topics.ts';
import { object } from './values.ts';

const topic = z.enum(TOPICS, `must be one of ${TOPICS.join(', ')}`);

/** The query of `GET /v1/events`. `topic` may repeat. */
export const eventsQuery = object({
  topic: z.preprocess((given) => [given].flat(), z.array(topic)).default(['results']),
});

/** The `data` of a server-sent event without a name: one record of a topic. */
export const topicEventSchema = z.object({
  topic,
  partition: z.int(),
  offset: z.int(),
  key: z.string().nullable(),
  /** Parsed if it is JSON, or else text. Null is a tombstone. */
  value: z.unknown(),
});
export type TopicEvent = z.output<typeof topicEventSchema>;

/** The `data` of the event `missed`: the listener fell behind, and this many records were left out. */
export const missedEventsSchema = z.object({ missed: z.int() });
export type MissedEvents = z.output<typeof missedEventsSchema>;
