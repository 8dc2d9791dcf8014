import { z } from 'zod';
import { amount, type DeepReadonly, object, time } from '../messages/fields.ts';
import { JSON_TOPICS } from '../messages/topics.ts';

export const eventDocument = z
  .object({
    topic: z.enum(JSON_TOPICS),
    partition: amount,
    offset: amount,
    key: z.string().nullable(),
    value: z.unknown().describe('Parsed if it is JSON, otherwise text. Null if the record has none.'),
  })
  .describe('One record of a topic.');
export type EventDocument = DeepReadonly<z.output<typeof eventDocument>>;

export const eventsQuery = object({
  topic: z
    .preprocess((given) => [given].flat(), z.array(z.enum(JSON_TOPICS, `must be one of ${JSON_TOPICS.join(', ')}`)))
    .default(['results'])
    .describe('It may repeat.'),
});

export const missedDocument = z
  .object({
    missed: amount.describe("How many. Of expired records it is the most that there were, or 0 for a tenant's token."),
    expired: z.literal(true).optional().describe('The topic no longer has them. Otherwise the listener fell behind.'),
  })
  .describe('The data of the event `missed`: records were left out.');
export type MissedDocument = DeepReadonly<z.output<typeof missedDocument>>;

const activityPoint = z.object({
  time: time.describe('When the step begins.'),
  placed: amount,
  refused: amount,
  waiting: amount,
  released: amount,
  other: amount,
  medianMs: z.number().optional(),
  slowMs: z.number().optional().describe('The 99th percentile.'),
});
export type ActivityPoint = DeepReadonly<z.output<typeof activityPoint>>;

export const activityDocument = z
  .object({ stepSeconds: z.number().positive(), points: z.array(activityPoint) })
  .describe("The whole cell's results of the last 15 minutes, oldest first.");
export type ActivityDocument = DeepReadonly<z.output<typeof activityDocument>>;
