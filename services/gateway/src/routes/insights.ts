import { Readable } from 'node:stream';
import { seesWorkload } from '@berth/access';
import {
  aggregateFilters,
  capabilityFilters,
  capacityQuestion,
  definitionOf,
  explanationQuery,
  overnested,
  waitingFilters,
} from '@berth/contracts';
import {
  aggregateDocument,
  aggregatesMatching,
  capabilitiesMatching,
  capacityFor,
  detailsOf,
  explanationOf,
  mapOf,
  scenarioOf,
  summaryOf,
  Unknown,
  waitingDocument,
  waitsMatching,
} from '@berth/insight';
import type { FastifyInstance } from 'fastify';
import { forAccess } from '../admission.ts';
import { HttpError, parseBody, parseQuery } from '../http-error.ts';
import { BY_RANK, byName, pageAmong, pagedQuery } from '../pages.ts';
import type { Replica } from '../replica.ts';
import type { Named } from './documents.ts';

const LINES_PER_CHUNK = 200;

export const waitingQuery = pagedQuery(waitingFilters);
export const aggregatesQuery = pagedQuery(aggregateFilters);
export const capabilitiesQuery = pagedQuery(capabilityFilters);

const ofCell = forAccess('the cell');

export function routeInsights(server: FastifyInstance, replica: Replica, cell: string): void {
  server.get('/v1/status', ofCell, () =>
    replica.read(({ fleet, sequence, time }) => ({
      cell,
      sequence,
      time: new Date(time).toISOString(),
      ...summaryOf(fleet),
    })),
  );
  server.get('/v1/map', ofCell, () => replica.read(({ fleet, sequence }) => ({ sequence, ...mapOf(fleet) })));
  server.get('/v1/policy', ofCell, () =>
    replica.read(({ fleet }) => ({ policy: fleet.policy, set: fleet.settings })),
  );
  server.get<Named>('/v1/providers/:name/details', ofCell, ({ params }) =>
    replica.read(({ fleet }) => detailsOf(params.name, fleet)),
  );
  server.get<Named>('/v1/aggregates/:name', ofCell, ({ params: { name } }) =>
    replica.read(({ fleet }) => {
      const aggregate = fleet.aggregates.get(name);
      if (!aggregate) throw new Unknown('aggregate', name);
      return aggregateDocument(aggregate);
    }),
  );
  routeLists(server, replica);
  routeQuestions(server, replica);
}

function routeLists(server: FastifyInstance, replica: Replica): void {
  server.get('/v1/waiting', forAccess('workloads'), ({ query, grant }) => {
    const asked = parseQuery(waitingQuery, query);
    return replica.read(({ fleet }) => {
      const seen = waitsMatching(asked, fleet).filter(({ entity }) => seesWorkload(grant, entity.definition));
      return pageAmong(seen, asked, BY_RANK, waitingDocument);
    });
  });
  server.get('/v1/aggregates', ofCell, ({ query }) => {
    const asked = parseQuery(aggregatesQuery, query);
    return replica.read(({ fleet }) =>
      pageAmong(
        aggregatesMatching(asked, fleet),
        asked,
        byName(({ name }) => name),
        aggregateDocument,
      ),
    );
  });
  server.get('/v1/capabilities', ofCell, ({ query }) => {
    const asked = parseQuery(capabilitiesQuery, query);
    return replica.read(({ fleet }) =>
      pageAmong(
        capabilitiesMatching(asked, fleet),
        asked,
        byName(({ capability }) => capability),
        (item) => item,
      ),
    );
  });
}

function routeQuestions(server: FastifyInstance, replica: Replica): void {
  server.get<Named>('/v1/workloads/:name/explanation', ofCell, ({ params, query }) => {
    const asked = parseQuery(explanationQuery, query);
    return replica.read(({ fleet, engine }) => explanationOf(params.name, asked, fleet, engine));
  });
  server.post<{ Body?: Buffer }>('/v1/capacity', ofCell, ({ body }) => {
    const shape = parseBody(body, "a boot's fields, without type and workload");
    const excess = overnested(shape);
    if (excess) throw new HttpError(400, excess.code, excess.message);
    const definition = definitionOf(parseQuery(capacityQuestion, shape));
    return replica.read(({ fleet, engine }) => capacityFor(definition, fleet, engine));
  });
  server.get('/v1/export', ofCell, async (_, reply) => {
    const steps = await replica.read(({ fleet, time }) => scenarioOf(fleet, time));
    return reply.type('application/jsonl; charset=utf-8').send(Readable.from(linesOf(steps)));
  });
}

function* linesOf(steps: readonly object[]): Generator<string> {
  for (let first = 0; first < steps.length; first += LINES_PER_CHUNK) {
    yield steps
      .slice(first, first + LINES_PER_CHUNK)
      .map((step) => `${JSON.stringify(step)}\n`)
      .join('');
  }
}
