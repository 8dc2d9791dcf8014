import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import specs from '@asyncapi/specs';
import { parseMessage, topicOf } from '@berth/contracts';
import { readScenario } from '@berth/simulator';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect, onTestFinished, test } from 'vitest';
import { host, startGateway } from '../gateway.fixture.ts';
import { SAMPLE_CELL } from '../sample-cell.fixture.ts';
import { asyncApi } from './asyncapi.ts';
import { openApi } from './openapi.ts';
import { OPERATIONS } from './operations.ts';
import { schemaBundle } from './schemas.ts';

const ROOT = join(import.meta.dirname, '../../../..');
const SCENARIOS = join(ROOT, 'test/scenarios');

const asServed = (document: object) => JSON.parse(JSON.stringify(document));

/** Gives the faults of a value under the schema at a pointer into the document. */
function judgeOf(document: object, Dialect: typeof Ajv = Ajv2020) {
  const ajv = addFormats(new Dialect({ strict: false })).addSchema(document, 'document');
  return (pointer: string, value: unknown) => (ajv.validate(`document${pointer}`, value) ? [] : ajv.errors);
}

/** A client should ignore fields that it doesn't know, but Berth must send none that is not described. */
function closed(document: object) {
  return JSON.parse(JSON.stringify(document), (_, value) =>
    value?.type === 'object' && value.properties ? { ...value, additionalProperties: false } : value,
  );
}

test('the OpenAPI description is valid', async () => {
  expect(await new Validator().validate(asServed(openApi()))).toEqual({ valid: true });
  expect(JSON.stringify(openApi())).not.toMatch(/\\p\{|__shared/);
});

test('the AsyncAPI description is valid, and its channels take their own messages only', () => {
  const document = asServed(asyncApi());
  const ajv = new Ajv({ strict: false, meta: false, validateSchema: false, validateFormats: false });
  const validate = ajv.compile(specs.schemas['3.0.0']);
  expect(validate(document) ? [] : validate.errors).toEqual([]);
  expect(validate({ ...document, operations: { reports: { action: 'shout' } } })).toBe(false);

  const faultsOf = judgeOf(document, Ajv);
  const takers = (message: object) =>
    Object.entries(document.channels).flatMap(([topic, { messages }]) =>
      Object.keys(messages).some(
        (name) => faultsOf(`#/channels/${topic}/messages/${name}/payload`, message).length === 0,
      )
        ? topic
        : [],
    );
  for (const message of SAMPLE_CELL) expect(takers(message)).toEqual([topicOf(message)]);
  expect(takers({ type: 'result', id: 'a', status: 'applied' })).toEqual(['results']);
});

test('the JSON Schemas accept every message of the scenarios that Berth accepts', async () => {
  const validate = addFormats(new Ajv2020({ allowUnionTypes: true })).compile(asServed(schemaBundle()));
  const files = readdirSync(SCENARIOS, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.yaml'),
  );
  const steps = await readScenario(files.map((file) => join(SCENARIOS, file)));
  const accepted = steps
    .flatMap((step) => ('sendings' in step ? step.sendings : []))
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

test('the routes that are described are those that are served, and open where they are said to be', async () => {
  const served: Record<string, boolean> = {};
  const listen = ({ fastify }) =>
    fastify.addHook('onRoute', ({ method, url, config }) => {
      if (method !== 'HEAD')
        served[`${method} ${url.replace(/:(\w+)(\(.*\))?/g, '{$1}')}`] = config.access === 'open';
    });
  subscribe('fastify.initialization', listen);
  onTestFinished(() => void unsubscribe('fastify.initialization', listen));
  await startGateway(undefined, { dashboard: import.meta.dirname });
  expect(served).toEqual(
    Object.fromEntries(Object.values(OPERATIONS).map(({ route, open = false }) => [route, open])),
  );
});

test('the manual lists every route, with its filters', () => {
  const lines = readFileSync(join(ROOT, 'docs/http.md'), 'utf8').split('\n');
  for (const { route, query } of Object.values(OPERATIONS)) {
    const written = route.replace(/\{(\w+)\}/, (_, name) => name.toUpperCase());
    const row = lines.find((line) => line.includes(`\`${written}\``));
    const filters = Object.keys(query?.shape ?? {}).filter((name) => !['limit', 'cursor'].includes(name));
    expect(row, route).toBeDefined();
    expect(row.split('|')[3].match(/\w+/g)?.sort() ?? [], route).toEqual(filters.sort());
  }
});

test('real answers and failures match their schemas, field for field', async () => {
  const { call, post } = await startGateway();
  const { body: document } = await call('/openapi.json');
  const faultsOf = judgeOf(closed(document));
  const drain = { type: 'provider.set', provider: 'h1', status: 'draining' };
  const results = (await post([...SAMPLE_CELL, drain, { type: 'nonsense' }])).body;
  expect(faultsOf('#/components/schemas/Results', results)).toEqual([]);

  const names = {
    providers: ['h1', 'h1%2Fgpu0', 'ceph', 'x'],
    workloads: ['web', 'train', 'urgent', 'x'],
    aggregates: ['fast', 'x'],
  };
  const bodies = { Messages: host('h4'), Shape: { resources: { VCPU: 1 } } };
  const documented = Object.values(OPERATIONS).filter(({ answer }) => !answer.includes('/'));
  for (const { route, body } of documented) {
    const [method, path] = route.split(' ');
    const urls = path.includes('{name}')
      ? names[path.split('/')[2]].map((name) => path.replace('{name}', name))
      : [path];
    const { responses } = document.paths[path][method.toLowerCase()];
    const statuses = [];
    for (const url of urls) {
      const answer = await call(url, { method, body: JSON.stringify(bodies[body]) });
      const { schema } = (responses[answer.status] ?? responses.default).content['application/json'];
      expect(faultsOf(schema.$ref, answer.body), url).toEqual([]);
      statuses.push(answer.status);
    }
    expect(statuses, route).toContain(200);
  }
});
