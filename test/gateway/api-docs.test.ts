import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import specs from '@asyncapi/specs';
import { parseMessage, topicOf } from '@berth/api';
import { readScenario } from '@berth/simulator';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect, onTestFinished, test } from 'vitest';
import { asyncApi } from '../../services/gateway/src/api-docs/asyncapi.ts';
import { schemaBundle } from '../../services/gateway/src/api-docs/json-schema.ts';
import { host, startGateway } from './gateway.fixture.ts';
import { RECOVERING_CELL } from './recovering-cell.fixture.ts';
import { SAMPLE_CELL } from './sample-cell.fixture.ts';

const ROOT = join(import.meta.dirname, '../..');
const SCENARIOS = join(ROOT, 'test/scenarios');

const asServed = (document: object) => JSON.parse(JSON.stringify(document));

/** Returns a function that lists a value's errors against the schema at a JSON pointer into the document. */
function validatorOf(document: object, Dialect: typeof Ajv = Ajv2020) {
  const ajv = addFormats(new Dialect({ strict: false })).addSchema(document, 'document');
  return (pointer: string, value: unknown) => (ajv.validate(`document${pointer}`, value) ? [] : ajv.errors);
}

/** Forbids undeclared fields. A client should ignore unknown fields, but Berth must not send any. */
function withoutExtraProperties(document: object) {
  return JSON.parse(JSON.stringify(document), (_, value) =>
    value?.type === 'object' && value.properties ? { ...value, additionalProperties: false } : value,
  );
}

/** Starts a gateway with all of its routes, and reads its OpenAPI document. */
async function startDocumentedGateway() {
  const gateway = await startGateway(undefined, { dashboard: import.meta.dirname });
  const { body: document } = await gateway.call('/openapi.json');
  const operations = Object.keys(document.paths).flatMap((path) =>
    Object.keys(document.paths[path]).map((method) => ({
      route: `${method.toUpperCase()} ${path}`,
      ...document.paths[path][method],
    })),
  );
  return { ...gateway, document, operations };
}

test('the OpenAPI document is valid', async () => {
  const { document } = await startDocumentedGateway();
  expect(await new Validator().validate(document)).toEqual({ valid: true });
  expect(JSON.stringify(document)).not.toMatch(/\\p\{|__shared/);
});

test('the AsyncAPI document is valid, and each channel accepts only its own messages', () => {
  const document = asServed(asyncApi());
  const ajv = new Ajv({ strict: false, meta: false, validateSchema: false, validateFormats: false });
  const validate = ajv.compile(specs.schemas['3.0.0']);
  expect(validate(document) ? [] : validate.errors).toEqual([]);
  expect(validate({ ...document, operations: { reports: { action: 'shout' } } })).toBe(false);

  const errorsOf = validatorOf(document, Ajv);
  const acceptingTopics = (message: object) =>
    Object.entries(document.channels).flatMap(([topic, { messages }]) =>
      Object.keys(messages).some(
        (name) => errorsOf(`#/channels/${topic}/messages/${name}/payload`, message).length === 0,
      )
        ? topic
        : [],
    );
  for (const message of SAMPLE_CELL) expect(acceptingTopics(message)).toEqual([topicOf(message)]);
  expect(acceptingTopics({ type: 'result', id: 'a', status: 'applied', time: '2026-01-01T00:00:00Z' })).toEqual([
    'results',
  ]);
});

test('the JSON Schemas accept every message of the scenarios that Berth accepts', async () => {
  const validate = addFormats(new Ajv2020({ allowUnionTypes: true })).compile(asServed(schemaBundle()));
  const files = readdirSync(SCENARIOS, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.yaml'));
  const steps = await readScenario(files.map((file) => join(SCENARIOS, file)));
  const accepted = steps
    .flatMap((step) => ('messages' in step ? step.messages : []))
    .filter(({ message }) => parseMessage(topicOf(message), message).ok);
  expect(accepted.length).toBeGreaterThan(500);
  expect(accepted.filter(({ message }) => !validate(message)).map(({ where }) => where)).toEqual([]);

  const mistakes = [
    { type: 'boot', workload: 'web', resource: { VCPU: 1 } },
    { type: 'boot', workload: 'web', resources: { VCPU: -1 } },
    { type: 'boot', workload: 'a\nb', resources: { VCPU: 1 } },
    { type: 'boot', workload: 'web', parts: [{ count: 'two' }] },
    { ...host('h1'), children: [{ provider: 'gpu', inventory: { GPU: 'one' } }] },
    { ...host('h1'), capabilities: ['ssd'] },
  ];
  expect(mistakes.filter((message) => validate(message))).toEqual([]);
});

test('the documented routes are exactly the served ones, and agree on which need no token', async () => {
  const served: Record<string, boolean> = {};
  const listen = ({ fastify }) =>
    fastify.addHook('onRoute', ({ method, url, config }) => {
      if (method !== 'HEAD') served[`${method} ${url.replace(/:(\w+)(\(.*\))?/g, '{$1}')}`] = config.access === 'open';
    });
  subscribe('fastify.initialization', listen);
  onTestFinished(() => void unsubscribe('fastify.initialization', listen));
  const { operations } = await startDocumentedGateway();
  expect(served).toEqual(Object.fromEntries(operations.map(({ route, security }) => [route, security?.length === 0])));
});

test("a route's path parameter comes before its query parameters", async () => {
  const { document } = await startDocumentedGateway();
  const { parameters } = document.paths['/v1/workloads/{name}/explanation'].get;
  expect(parameters.map(({ name }) => name)).toEqual(['name', 'tenant', 'host', 'instance']);
});

test('the manual lists every route, with its filters', async () => {
  const { operations } = await startDocumentedGateway();
  const lines = readFileSync(join(ROOT, 'docs/reference/http.md'), 'utf8').split('\n');
  for (const { route, parameters = [] } of operations) {
    const written = route.replace(/\{(\w+)\}/, (_, name) => name.toUpperCase());
    const row = lines.find((line) => line.includes(`\`${written}\``));
    const filters = parameters
      .flatMap((parameter) => (parameter.in === 'query' ? parameter.name : []))
      .filter((name) => !['limit', 'cursor'].includes(name));
    expect(row, route).toBeDefined();
    expect(row.split('|')[3].match(/\w+/g)?.sort() ?? [], route).toEqual(filters.sort());
  }
});

const DRAINING_CELL = [...SAMPLE_CELL, { type: 'provider.set', provider: 'h1', status: 'draining' }];

test.for<[string, object[], string[], string[]]>([
  ['a draining cell', DRAINING_CELL, ['h1', 'h1%2Fgpu0', 'ceph'], ['web', 'train', 'urgent']],
  ['a recovering cell', RECOVERING_CELL, ['h1', 'h2', 'h4', 'disks'], ['urgent', 'vm', 'train']],
])(
  'the responses and errors of %s match their schemas, with no undocumented field',
  async ([, messages, providers, workloads]) => {
    const { call, post, document, operations } = await startDocumentedGateway();
    const errorsOf = validatorOf(withoutExtraProperties(document));
    const results = (await post([...messages, { type: 'tenant.set', tenant: 'acme' }, { type: 'nonsense' }])).body;
    expect(errorsOf('#/components/schemas/Results', results)).toEqual([]);

    const names = {
      providers: [...providers, 'x'],
      workloads: [...workloads, 'x'],
      aggregates: ['fast', 'pool'],
      tenants: ['acme', 'x'],
    };
    const bodies = { Messages: host('h9'), Shape: { resources: { VCPU: 1 } } };
    const schemaNameIn = (bodyOrResponse) =>
      bodyOrResponse?.content['application/json']?.schema.$ref?.split('/').at(-1);
    const documented = operations.filter(({ responses }) => schemaNameIn(responses[200]));
    for (const { route, requestBody, responses } of documented) {
      const [method, path] = route.split(' ');
      const urls = path.includes('{name}')
        ? names[path.split('/')[2]].map((name) => path.replace('{name}', name))
        : [path];
      const statuses = [];
      for (const url of urls) {
        const response = await call(url, { method, body: JSON.stringify(bodies[schemaNameIn(requestBody)]) });
        const { schema } = (responses[response.status] ?? responses.default).content['application/json'];
        expect(errorsOf(schema.$ref, response.body), url).toEqual([]);
        statuses.push(response.status);
      }
      expect(statuses, route).toContain(200);
    }
  },
);
