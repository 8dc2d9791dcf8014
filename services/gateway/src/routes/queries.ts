import { Readable } from 'node:stream';
import {
  aggregateFilters,
  type CapabilityDocument,
  capabilityFilters,
  capacityQuestion,
  checkNesting,
  definitionOf,
  explanationQuery,
  stringifyJson,
  waitingFilters,
} from '@berth/api';
import { canSeeWorkload } from '@berth/base/service';
import type { CellHealth } from '@berth/transport';
import type { FastifyInstance } from 'fastify';
import { HttpError, NotFound, parseBody, parseOr400 } from '../http/http-error.ts';
import { BY_NAME, nameOrder, pagedQuery, paginate, QUEUE_ORDER } from '../http/pagination.ts';
import { addRoute } from '../http/route.ts';
import { capacityFor } from '../queries/capacity.ts';
import { explanationOf } from '../queries/explanation.ts';
import { exportScenario } from '../queries/export.ts';
import * as lists from '../queries/lists.ts';
import { fleetMapOf, statusSummaryOf } from '../queries/overview.ts';
import { providerDetailsOf } from '../queries/provider-details.ts';
import type { StateReplica } from '../replica/state-replica.ts';

const LINES_PER_CHUNK = 200;

/** The read-only routes that are answered from the replica of the state. */
export function routeQueries(server: FastifyInstance, replica: StateReplica, cell: string, health: CellHealth): void {
  addRoute(server, 'GET /v1/status', {
    operationId: 'getStatus',
    summary: 'The whole cell in numbers.',
    access: 'the cell',
    response: 'Status',
    async handler() {
      const problems = await health.problems();
      return replica.read(({ fleet, sequence, time }) => ({
        cell,
        problems: problems.length > 0 ? problems : undefined,
        sequence,
        time: new Date(time).toISOString(),
        ...statusSummaryOf(fleet),
      }));
    },
  });
  addRoute(server, 'GET /v1/map', {
    operationId: 'getMap',
    summary: 'Every host, with its place, state and use.',
    access: 'the cell',
    response: 'FleetMap',
    handler: () => replica.read(({ fleet, sequence }) => ({ sequence, ...fleetMapOf(fleet) })),
  });
  addRoute(server, 'GET /v1/policy', {
    operationId: 'getPolicy',
    summary: 'The policy, and what the operator has set of it.',
    access: 'the cell',
    response: 'PolicyState',
    handler: () => replica.read(({ fleet }) => ({ policy: fleet.policy, set: fleet.settings })),
  });
  addRoute(server, 'GET /v1/providers/:name/details', {
    operationId: 'getDetails',
    summary: "A provider's instances, and where its capabilities and limits come from.",
    access: 'the cell',
    response: 'Details',
    handler: ({ params }) => replica.read(({ fleet }) => providerDetailsOf(params.name, fleet)),
  });
  addRoute(server, 'GET /v1/workloads/:name/explanation', {
    operationId: 'explainWorkload',
    summary: 'Why an instance is where it is, or waits, or is not on a given host.',
    access: 'the cell',
    query: explanationQuery,
    response: 'Explanation',
    handler: ({ params, query }) =>
      replica.read(({ fleet, engine }) => explanationOf(params.name, query, fleet, engine)),
  });
  addRoute(server, 'GET /v1/waiting', {
    operationId: 'listWaiting',
    summary: 'The queue, in the order in which it is served.',
    access: 'workloads',
    query: pagedQuery(waitingFilters),
    response: 'WaitingPage',
    handler: ({ query, principal }) =>
      replica.read(({ fleet }) => {
        const waits = lists.waitsMatching(query, fleet);
        const visible = waits.filter(({ entity }) => canSeeWorkload(principal, entity.definition));
        return paginate(visible, query, QUEUE_ORDER, lists.waitingDocument);
      }),
  });
  addRoute(server, 'GET /v1/aggregates', {
    operationId: 'listAggregates',
    summary: 'Aggregates, by name.',
    access: 'the cell',
    query: pagedQuery(aggregateFilters),
    response: 'AggregatePage',
    handler: ({ query }) =>
      replica.read(({ fleet }) =>
        paginate(lists.aggregatesMatching(query, fleet), query, BY_NAME, lists.aggregateDocument),
      ),
  });
  addRoute(server, 'GET /v1/aggregates/:name', {
    operationId: 'getAggregate',
    summary: 'One aggregate.',
    access: 'the cell',
    response: 'Aggregate',
    handler: ({ params: { name } }) =>
      replica.read(({ fleet }) => {
        const aggregate = fleet.aggregates.get(name);
        if (!aggregate) throw new NotFound('aggregate', name);
        return lists.aggregateDocument(aggregate);
      }),
  });
  addRoute(server, 'GET /v1/capabilities', {
    operationId: 'listCapabilities',
    summary: 'The capabilities that any provider has, by name.',
    access: 'the cell',
    query: pagedQuery(capabilityFilters),
    response: 'CapabilityPage',
    handler: ({ query }) =>
      replica.read(({ fleet }) => {
        const order = nameOrder<CapabilityDocument>(({ capability }) => capability);
        return paginate(lists.capabilitiesMatching(query, fleet), query, order, (item) => item);
      }),
  });
  addRoute(server, 'POST /v1/capacity', {
    operationId: 'countCapacity',
    summary: 'How many more boots of a shape fit, and what runs out first. It changes nothing.',
    access: 'the cell',
    body: 'Shape',
    response: 'Capacity',
    handler({ body }) {
      const shape = parseBody(body, "a boot's fields, without type and workload");
      const tooDeep = checkNesting(shape);
      if (tooDeep) throw new HttpError(400, tooDeep.code, tooDeep.message);
      const definition = definitionOf(parseOr400(capacityQuestion, shape));
      return replica.read(({ fleet, engine }) => capacityFor(definition, fleet, engine));
    },
  });
  addRoute(server, 'GET /v1/export', {
    operationId: 'exportScenario',
    summary: 'The cell as a scenario for `berth simulate`, one step on each line.',
    access: 'the cell',
    response: 'application/jsonl',
    async handler(_, reply) {
      const steps = await replica.read(({ fleet, time }) => exportScenario(fleet, time));
      return reply.type('application/jsonl; charset=utf-8').send(Readable.from(jsonLineChunks(steps)));
    },
  });
}

function* jsonLineChunks(steps: readonly object[]): Generator<string> {
  for (let first = 0; first < steps.length; first += LINES_PER_CHUNK) {
    const lines = steps.slice(first, first + LINES_PER_CHUNK).map((step) => `${stringifyJson(step)}\n`);
    yield lines.join('');
  }
}
