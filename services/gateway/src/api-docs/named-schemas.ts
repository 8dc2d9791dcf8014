import * as api from '@berth/api';
import { name as nameSchema } from '@berth/api/fields';
import { z } from 'zod';

/** The message schemas of each input topic, by schema name: the type `provider.set` is named `ProviderSet`. */
export const MESSAGES: Record<api.InputTopic, Record<string, z.ZodType>> = {
  reports: bySchemaName(api.reportSchemas),
  commands: bySchemaName(api.commandSchemas),
  requests: bySchemaName(api.requestSchemas),
};

const messages = { ...MESSAGES.reports, ...MESSAGES.commands, ...MESSAGES.requests };

const messageSchema = z.union(Object.values(messages));

/** The schemas that have a name in the API documents. Generated clients use these names, so they must not change. */
export const NAMED_SCHEMAS = {
  // Zod breaks a cycle at the first schema through which it enters, so the recursive schemas come first.
  ReportedBranch: api.providerNodeSchema,
  Branch: api.providerNodeDocument,
  Message: messageSchema,
  Messages: z.union([messageSchema, z.array(messageSchema)]),
  ...messages,
  Result: api.resultSchema,
  Results: z.union([api.resultSchema, z.array(api.resultSchema)]),
  DeadLetter: api.deadLetterSchema,
  Name: nameSchema,
  Reason: api.reasonSchema,
  Provider: api.providerDocument,
  Child: api.childDocument,
  ProviderOrChild: z.union([api.providerDocument, api.childDocument]),
  Details: api.detailsDocument,
  Assignments: api.assignmentsDocument,
  Shares: api.sharesDocument,
  Workload: api.workloadDocument,
  Waiting: api.waitingDocument,
  Explanation: api.explanationDocument,
  Verdict: api.hostEvaluationSchema,
  Aggregate: api.aggregateDocument,
  Capability: api.capabilityDocument,
  Policy: api.policySchema,
  PolicyState: api.policyDocument,
  Status: api.statusDocument,
  Rebalancing: api.rebalanceDocument,
  RebalancingList: api.rebalanceList,
  Survival: api.survivalDocument,
  FleetMap: api.mapDocument,
  Shape: api.capacityQuestion,
  Capacity: api.capacityDocument,
  Activity: api.activityDocument,
  Event: api.eventDocument,
  HistoryEvent: api.historyEvent,
  Usage: api.usageDocument,
  Missed: api.missedDocument,
  ProviderPage: api.pageOf(api.providerDocument),
  WorkloadPage: api.pageOf(api.workloadDocument),
  WaitingPage: api.pageOf(api.waitingDocument),
  AggregatePage: api.pageOf(api.aggregateDocument),
  Tenant: api.tenantDocument,
  TenantPage: api.pageOf(api.tenantDocument),
  CapabilityPage: api.pageOf(api.capabilityDocument),
  HistoryPage: api.pageOf(api.historyEvent),
  Health: api.healthDocument,
  Failure: api.errorDocument.extend({
    results: z.array(api.resultSchema).optional().describe('Of a POST that failed midway: the results so far.'),
  }),
};

function bySchemaName(schemas: Record<string, z.ZodType>): Record<string, z.ZodType> {
  const nameOf = (type: string): string => type.replace(/(?:^|\.)(\w)/g, (_, first: string) => first.toUpperCase());
  return Object.fromEntries(Object.entries(schemas).map(([type, schema]) => [nameOf(type), schema]));
}
