import {
  activityDocument,
  aggregateDocument,
  assignmentsDocument,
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
  hostEvaluationSchema,
  type InputTopic,
  mapDocument,
  missedDocument,
  pageOf,
  policyDocument,
  policySchema,
  providerDocument,
  providerNodeDocument,
  providerNodeSchema,
  reasonSchema,
  reportSchemas,
  requestSchemas,
  resultSchema,
  statusDocument,
  waitingDocument,
  workloadDocument,
} from '@berth/api';
import { name as nameSchema } from '@berth/api/fields';
import { z } from 'zod';

/** The message schemas of each input topic, by schema name: the type `provider.set` is named `ProviderSet`. */
export const MESSAGES: Record<InputTopic, Record<string, z.ZodType>> = {
  reports: bySchemaName(reportSchemas),
  commands: bySchemaName(commandSchemas),
  requests: bySchemaName(requestSchemas),
};

const messages = { ...MESSAGES.reports, ...MESSAGES.commands, ...MESSAGES.requests };

const messageSchema = z.union(Object.values(messages));

/** The schemas that have a name in the API documents. Generated clients use these names, so they must not change. */
export const NAMED_SCHEMAS = {
  // Zod breaks a cycle at the first schema through which it enters, so the recursive schemas come first.
  ReportedBranch: providerNodeSchema,
  Branch: providerNodeDocument,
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
  Verdict: hostEvaluationSchema,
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

function bySchemaName(schemas: Record<string, z.ZodType>): Record<string, z.ZodType> {
  const nameOf = (type: string): string => type.replace(/(?:^|\.)(\w)/g, (_, first: string) => first.toUpperCase());
  return Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [nameOf(type), schema]));
}
