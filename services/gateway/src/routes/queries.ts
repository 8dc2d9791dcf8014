import {
  aggregateFilters,
  type CapabilityDocument,
  capabilityFilters,
  explanationQuery,
  rebalanceFilters,
  recordsQuery,
  stringifyJson,
  tenantFilters,
  waitingFilters,
} from '@berth/api';
import type { Context, Steps } from '@berth/base';
import { canSeeWorkload } from '@berth/base/service';
import { NO_PLUGINS, type Plugins } from '@berth/engine';
import type { Fleet } from '@berth/state';
import { tenantDocument } from '@berth/state';
import type { CellHealth } from '@berth/transport';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { CipherSource } from '../access/cursor-cipher.ts';
import type { BodyReader } from '../bodies/body-reader.ts';
import { NotFound } from '../http/http-error.ts';
import { nameOrder, pagedQuery, paginate } from '../http/pagination.ts';
import { addRoute, streamOf } from '../http/route.ts';
import { SharedLimit } from '../http/shared-limit.ts';
import { capacityFor } from '../queries/capacity.ts';
import { explanationOf } from '../queries/explanation.ts';
import { exportScenario } from '../queries/export.ts';
import * as lists from '../queries/lists.ts';
import { fleetMapJson, statusSummaryOf } from '../queries/overview.ts';
import { poolSharesOf } from '../queries/pool-shares.ts';
import { providerDetailsOf } from '../queries/provider-details.ts';
import { waitingPage } from '../queries/queue.ts';
import { rebalancesMatching } from '../queries/rebalances.ts';
import { fleetRecords } from '../queries/records.ts';
import { AGGREGATE_VALUES, orderFor, tenantValues } from '../queries/sorting.ts';
import { survivalDocumentOf } from '../queries/survival.ts';
import { tenantNamed, tenantsMatching } from '../queries/tenants.ts';
import type { StateReplica } from '../replica/state-replica.ts';

const LINES_PER_CHUNK = 200;
/** An export holds a copy of the cell until it has been read. */
const EXPORTS = { what: 'exports', capacity: 4, guaranteed: 0 };

interface QueryDeps {
  readonly replica: StateReplica;
  readonly bodies: BodyReader;
  readonly cell: string;
  readonly health: CellHealth;
  readonly cipherFor: CipherSource;
  readonly plugins?: Plugins;
}

/** The read-only routes that are answered from the replica of the state. */
export function routeQueries(
  server: FastifyInstance,
  { replica, bodies, cell, health, cipherFor, plugins = NO_PLUGINS }: QueryDeps,
  context: Context,
): void {
  const exports = new SharedLimit(EXPORTS, context);
  addRoute(server, 'GET /v1/status', {
    operationId: 'getStatus',
    summary: 'The whole cell in numbers.',
    access: 'the cell',
    response: 'Status',
    async handler(request) {
      const problems = await health.problems();
      return replica.readInSteps(request, function* ({ fleet, sequence, time }) {
        return {
          cell,
          problems: problems.length > 0 ? problems : undefined,
          sequence,
          time: new Date(time).toISOString(),
          ...(yield* statusSummaryOf(fleet)),
        };
      });
    },
  });
  addRoute(server, 'GET /v1/survival', {
    operationId: 'getSurvival',
    summary:
      'Whether the work would restart after the loss of any one host, rack or zone, and which loss is the worst.',
    access: 'the cell',
    response: 'Survival',
    handler: (request) => replica.readInSteps(request, ({ fleet }) => survivalDocumentOf(fleet)),
  });
  addRoute(server, 'GET /v1/map', {
    operationId: 'getMap',
    summary: 'Every host, with its place, state and use.',
    access: 'the cell',
    response: 'FleetMap',
    async handler(request, reply) {
      const chunks = await replica.readInSteps(request, ({ fleet, sequence }) => fleetMapJson(fleet, sequence));
      return reply.type('application/json; charset=utf-8').send(Buffer.concat(chunks));
    },
  });
  addRoute(server, 'GET /v1/policy', {
    operationId: 'getPolicy',
    summary: 'The policy, and what the operator has set of it.',
    access: 'the cell',
    response: 'PolicyState',
    handler: (request) => replica.read(request, ({ fleet }) => ({ policy: fleet.policy, set: fleet.settings })),
  });
  addRoute(server, 'GET /v1/providers/:name/details', {
    operationId: 'getDetails',
    summary: "A provider's instances, and where its capabilities and limits come from.",
    access: 'the cell',
    response: 'Details',
    handler: (request) => replica.readInSteps(request, ({ fleet }) => providerDetailsOf(request.params.name, fleet)),
  });
  addRoute(server, 'GET /v1/providers/:name/shares', {
    operationId: 'getShares',
    summary: 'Every instance that holds a share of a pool.',
    access: 'assignments',
    response: 'Shares',
    handler: (request) =>
      replica.readInSteps(request, ({ fleet, ledger }) => poolSharesOf(request.params.name, fleet, ledger)),
  });
  addRoute(server, 'GET /v1/workloads/:name/explanation', {
    operationId: 'explainWorkload',
    summary: 'Why an instance is where it is, or waits, or is not on a given host.',
    access: 'workloads',
    query: explanationQuery,
    response: 'Explanation',
    handler: (request) =>
      replica.readInSlices(request, ({ fleet, engine }) =>
        explanationOf(request.params.name, request.query, request.principal, fleet, engine),
      ),
  });
  addRoute(server, 'GET /v1/waiting', {
    operationId: 'listWaiting',
    summary: 'The queue, in the order in which it is served.',
    access: 'workloads',
    query: pagedQuery(waitingFilters),
    response: 'WaitingPage',
    async handler(request) {
      const { query, principal } = request;
      const cipher = await cipherFor(principal);
      return replica.readInSteps(request, (state) =>
        waitingPage(query, (definition) => canSeeWorkload(principal, definition), cipher, state),
      );
    },
  });
  addRoute(server, 'GET /v1/rebalances', {
    operationId: 'listRebalances',
    summary: 'The rebalances that are under way or have lately ended, with the state of each move.',
    access: 'workloads',
    query: rebalanceFilters,
    response: 'RebalancingList',
    handler: (request) =>
      replica.readInSteps(request, ({ fleet }) => rebalancesMatching(request.query, request.principal, fleet)),
  });
  addRoute(server, 'GET /v1/tenants', {
    operationId: 'listTenants',
    summary: 'Tenants, by name, with their use against their quotas and limits.',
    access: 'workloads',
    query: pagedQuery(tenantFilters),
    response: 'TenantPage',
    handler: (request) =>
      replica.readInSteps(request, ({ fleet }) => {
        const { query, principal } = request;
        const order = orderFor(query.sort, ({ name }) => name as string, tenantValues(fleet));
        return paginate(tenantsMatching(query, principal, fleet), query, order, (account) =>
          tenantDocument(account, fleet),
        );
      }),
  });
  addRoute(server, 'GET /v1/tenants/:name', {
    operationId: 'getTenant',
    summary: 'One tenant.',
    access: 'workloads',
    response: 'Tenant',
    handler: (request) =>
      replica.read(request, ({ fleet }) => tenantNamed(request.params.name, request.principal, fleet)),
  });
  addRoute(server, 'GET /v1/aggregates', {
    operationId: 'listAggregates',
    summary: 'Aggregates, by name.',
    access: 'the cell',
    query: pagedQuery(aggregateFilters),
    response: 'AggregatePage',
    handler: (request) =>
      replica.readInSteps(request, ({ fleet }) =>
        paginate(
          lists.aggregatesMatching(request.query, fleet),
          request.query,
          orderFor(request.query.sort, ({ name }) => name, AGGREGATE_VALUES),
          lists.aggregateDocument,
        ),
      ),
  });
  addRoute(server, 'GET /v1/aggregates/:name', {
    operationId: 'getAggregate',
    summary: 'One aggregate.',
    access: 'the cell',
    response: 'Aggregate',
    handler: (request) =>
      replica.read(request, ({ fleet }) => {
        const { name } = request.params;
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
    handler: (request) =>
      replica.readInSteps(request, function* ({ fleet }) {
        const order = nameOrder<CapabilityDocument>(({ capability }) => capability);
        const capabilities = yield* lists.capabilitiesMatching(request.query, fleet);
        return yield* paginate(capabilities, request.query, order, (item) => item);
      }),
  });
  addRoute(server, 'POST /v1/capacity', {
    operationId: 'countCapacity',
    summary: 'How many more boots of a shape fit, and what runs out first. It changes nothing.',
    access: 'workloads',
    body: 'Shape',
    response: 'Capacity',
    handler: (request) =>
      bodies.use(request, 'shape', (definition) =>
        replica.readInSteps(request, ({ fleet, engine, clock }) => capacityFor(definition, fleet, engine, clock)),
      ),
  });
  addRoute(server, 'GET /v1/export', {
    operationId: 'exportScenario',
    summary: 'The cell as a scenario for `berth simulate`, one step on each line.',
    access: 'the cell',
    response: 'application/jsonl',
    handler: (request, reply) => sendLines(request, reply, (fleet) => exportScenario(fleet, fleet.time)),
  });
  addRoute(server, 'GET /v1/records', {
    operationId: 'exportRecords',
    summary: "The ledger's records of the fleet, without specs, on which `berth diff` tries its changes.",
    access: 'the cell',
    query: recordsQuery,
    response: 'application/jsonl',
    handler: (request, reply) =>
      sendLines(request, reply, (fleet) => fleetRecords(fleet, plugins, request.query.workloads ?? true)),
  });

  async function sendLines(
    request: FastifyRequest,
    reply: FastifyReply,
    linesOf: (fleet: Fleet) => Iterable<object[]>,
  ) {
    const { principal, cancelled, closed } = request;
    void closed.then(await exports.takeInTurn(principal, cancelled));
    const chunks = await replica.readInSteps(request, ({ fleet }) => jsonLineChunks(linesOf(fleet)));
    return reply.type('application/jsonl; charset=utf-8').send(streamOf(untilCancelled(chunks, cancelled), reply));
  }
}

/** Text takes a fraction of the memory of the objects, and a buffer none of the heap. */
function* jsonLineChunks(groups: Iterable<readonly object[]>): Steps<Buffer[]> {
  const chunks: Buffer[] = [];
  const lines: string[] = [];
  for (const group of groups) {
    for (const step of group) {
      if (lines.push(`${stringifyJson(step)}\n`) === LINES_PER_CHUNK)
        chunks.push(Buffer.from(lines.splice(0).join('')));
    }
    yield;
  }
  return [...chunks, Buffer.from(lines.join(''))];
}

function* untilCancelled(chunks: readonly Buffer[], cancelled: AbortSignal): Generator<Buffer> {
  for (const chunk of chunks) {
    cancelled.throwIfAborted();
    yield chunk;
  }
}
