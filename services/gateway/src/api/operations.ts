import { eventsQuery, explanationQuery } from '@berth/contracts';
import type { z } from 'zod';
import { assignmentsQuery } from '../routes/assignments.ts';
import { providersQuery, workloadsQuery } from '../routes/documents.ts';
import { aggregatesQuery, capabilitiesQuery, waitingQuery } from '../routes/insights.ts';
import { messagesQuery } from '../routes/messages.ts';
import type { CATALOGUE } from './catalogue.ts';

type SchemaName = keyof typeof CATALOGUE;

export interface Operation {
  readonly route: `${'GET' | 'POST'} /${string}`;
  readonly summary: string;
  readonly query?: z.ZodObject;
  readonly body?: SchemaName;
  /** A document, or the media type of something else. */
  readonly answer: SchemaName | `${string}/${string}`;
  /** It needs no token. */
  readonly open?: true;
}

/** Every route, by the name that a generated client gives its method. */
export const OPERATIONS: Readonly<Record<string, Operation>> = {
  sendMessages: {
    route: 'POST /v1/messages',
    summary:
      'The result of a message, or the results of a list. A refused or invalid message has a result too.',
    query: messagesQuery,
    body: 'Messages',
    answer: 'Results',
  },
  getStatus: { route: 'GET /v1/status', summary: 'The whole cell in numbers.', answer: 'Status' },
  getMap: { route: 'GET /v1/map', summary: 'Every host, with its place, state and use.', answer: 'FleetMap' },
  getActivity: { route: 'GET /v1/activity', summary: 'Recent rates and latencies.', answer: 'Activity' },
  getPolicy: {
    route: 'GET /v1/policy',
    summary: 'The policy, and what the operator has set of it.',
    answer: 'PolicyState',
  },
  listProviders: {
    route: 'GET /v1/providers',
    summary: 'Hosts and pools, by name.',
    query: providersQuery,
    answer: 'ProviderPage',
  },
  getProvider: {
    route: 'GET /v1/providers/{name}',
    summary: 'A host, a pool or a child.',
    answer: 'ProviderOrChild',
  },
  getDetails: {
    route: 'GET /v1/providers/{name}/details',
    summary: "A provider's instances, and where its capabilities and limits come from.",
    answer: 'Details',
  },
  getAssignments: {
    route: 'GET /v1/providers/{name}/assignments',
    summary: 'All that should run on a host.',
    query: assignmentsQuery,
    answer: 'Assignments',
  },
  listWorkloads: {
    route: 'GET /v1/workloads',
    summary: 'Workloads, by name.',
    query: workloadsQuery,
    answer: 'WorkloadPage',
  },
  getWorkload: {
    route: 'GET /v1/workloads/{name}',
    summary: "A workload's definition and instances.",
    answer: 'Workload',
  },
  explainWorkload: {
    route: 'GET /v1/workloads/{name}/explanation',
    summary: 'Why an instance is where it is, or waits, or is not on a given host.',
    query: explanationQuery,
    answer: 'Explanation',
  },
  listWaiting: {
    route: 'GET /v1/waiting',
    summary: 'The queue, in the order in which it is served.',
    query: waitingQuery,
    answer: 'WaitingPage',
  },
  listAggregates: {
    route: 'GET /v1/aggregates',
    summary: 'Aggregates, by name.',
    query: aggregatesQuery,
    answer: 'AggregatePage',
  },
  getAggregate: { route: 'GET /v1/aggregates/{name}', summary: 'One aggregate.', answer: 'Aggregate' },
  listCapabilities: {
    route: 'GET /v1/capabilities',
    summary: 'The capabilities that any provider has, by name.',
    query: capabilitiesQuery,
    answer: 'CapabilityPage',
  },
  countCapacity: {
    route: 'POST /v1/capacity',
    summary: 'How many more boots of a shape fit, and what runs out first. It changes nothing.',
    body: 'Shape',
    answer: 'Capacity',
  },
  exportScenario: {
    route: 'GET /v1/export',
    summary: 'The cell as a scenario for `berth simulate`, one step on each line.',
    answer: 'application/jsonl',
  },
  watchEvents: {
    route: 'GET /v1/events',
    summary:
      'The records of any topics from now on. The data of a plain event is an Event, of `missed` a Missed, and of `end` a Failure.',
    query: eventsQuery,
    answer: 'text/event-stream',
  },
  getMetrics: { route: 'GET /metrics', summary: 'Metrics for Prometheus.', answer: 'text/plain' },
  getHealth: { route: 'GET /healthz', summary: 'Whether the gateway runs.', answer: 'Health', open: true },
  getReadiness: {
    route: 'GET /readyz',
    summary: 'Whether the gateway can serve.',
    answer: 'Health',
    open: true,
  },
  getOpenApi: {
    route: 'GET /openapi.json',
    summary: 'This description.',
    answer: 'application/json',
    open: true,
  },
  getAsyncApi: {
    route: 'GET /asyncapi.json',
    summary: 'The topics, in AsyncAPI.',
    answer: 'application/json',
    open: true,
  },
  getSchemas: {
    route: 'GET /schemas.json',
    summary: 'Every message and document, in JSON Schema.',
    answer: 'application/json',
    open: true,
  },
  getDashboard: { route: 'GET /', summary: 'The dashboard.', answer: 'text/html', open: true },
  getDashboardFile: {
    route: 'GET /dashboard/{file}',
    summary: 'A file of the dashboard.',
    answer: '*/*',
    open: true,
  },
};
