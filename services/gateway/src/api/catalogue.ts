import {
  activityDocument,
  aggregateDocument,
  assignmentsDocument,
  branchDocument,
  branchSchema,
  capabilityDocument,
  capacityDocument,
  capacityQuestion,
  childDocument,
  commandSchemas,
  deadLetterSchema,
  detailsDocument,
  errorDocument,
  eventDocument,
  explanationDocument,
  type InputTopic,
  mapDocument,
  missedDocument,
  nameSchema,
  pageOf,
  policyDocument,
  policySchema,
  providerDocument,
  reasonSchema,
  reportSchemas,
  requestSchemas,
  resultSchema,
  statusDocument,
  verdictSchema,
  waitingDocument,
  workloadDocument,
} from '@berth/contracts';
import { z } from 'zod';

/** The messages of each input topic, by the names of their schemas: `provider.set` is `ProviderSet`. */
export const MESSAGES: Record<InputTopic, Record<string, z.ZodType>> = {
  reports: named(reportSchemas),
  commands: named(commandSchemas),
  requests: named(requestSchemas),
};

const messages = { ...MESSAGES.reports, ...MESSAGES.commands, ...MESSAGES.requests };

const messageSchema = z.union(Object.values(messages));

/** The schemas that have a name in the descriptions. Generated clients use these names, so they are permanent. */
export const CATALOGUE = {
  // Zod breaks a cycle at the schema by which it came in, so those that hold themselves come first.
  ReportedBranch: branchSchema,
  Branch: branchDocument,
  Message: messageSchema,
  Messages: z.union([messageSchema, z.array(messageSchema)]),
  ...messages,
  Result: resultSchema,
  Results: z.union([resultSchema, z.array(resultSchema)]),
  DeadLetter: deadLetterSchema,
  Name: nameSchema,
  Reason: reasonSchema,
  Provider: providerDocument,
  Child: childDocument,
  ProviderOrChild: z.union([providerDocument, childDocument]),
  Details: detailsDocument,
  Assignments: assignmentsDocument,
  Workload: workloadDocument,
  Waiting: waitingDocument,
  Explanation: explanationDocument,
  Verdict: verdictSchema,
  Aggregate: aggregateDocument,
  Capability: capabilityDocument,
  Policy: policySchema,
  PolicyState: policyDocument,
  Status: statusDocument,
  FleetMap: mapDocument,
  Shape: capacityQuestion,
  Capacity: capacityDocument,
  Activity: activityDocument,
  Event: eventDocument,
  Missed: missedDocument,
  ProviderPage: pageOf(providerDocument),
  WorkloadPage: pageOf(workloadDocument),
  WaitingPage: pageOf(waitingDocument),
  AggregatePage: pageOf(aggregateDocument),
  CapabilityPage: pageOf(capabilityDocument),
  Health: z.object({ status: z.enum(['ok', 'ready']) }),
  Failure: errorDocument.extend({
    results: z.array(resultSchema).optional().describe('Of a POST that failed midway: the results so far.'),
  }),
};

function named(schemas: Record<string, z.ZodType>): Record<string, z.ZodType> {
  const nameOf = (type: string): string =>
    type.replace(/(?:^|\.)(\w)/g, (_, first: string) => first.toUpperCase());
  return Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [nameOf(type), schema]));
}
