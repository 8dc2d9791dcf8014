import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../packages/client/src/library.ts';
import { host, startGateway } from './gateway.fixture.ts';

const DIGITS = '18446744073709551615';
const bootText = (padding: number): string =>
  `{"type":"boot","workload":"a","resources":{"VCPU":1},
  "spec":{"id":${DIGITS}},"hints":{"seed":-${DIGITS}}${' '.repeat(padding)}}`;

test.for([0, 1e6])('every route keeps the digits of a long integer, in a body with %i spaces', async (padding) => {
  const { url, post } = await startGateway();
  await post(host('h1'));
  const textOf = async (path: string, init?: RequestInit) => (await fetch(`${url}/v1/${path}`, init)).text();
  expect(await textOf('messages', { method: 'POST', body: bootText(padding) })).toContain(`"id":${DIGITS}`);
  for (const path of ['workloads', 'workloads/a', 'workloads?host=h1'])
    expect(await textOf(path)).toMatch(new RegExp(`(?=.*"id":${DIGITS})(?=.*"seed":-${DIGITS})`));
  expect(await textOf('providers/h1/assignments')).toContain(`"id":${DIGITS}`);
  expect(await textOf('export')).toContain(`"seed":-${DIGITS}`);
});

test('the client sends and returns a long integer as a bigint', async () => {
  const { url, post } = await startGateway();
  await post(host('h1'));
  const berth = await connect({ url });
  onTestFinished(() => berth.close());
  const results = berth.results();
  await results.opened;
  const spec = { id: BigInt(DIGITS) };
  const first = async <Item>(items: AsyncIterable<Item>) => (await items[Symbol.asyncIterator]().next()).value;
  expect((await berth.boot({ workload: 'a', resources: { VCPU: 1 }, spec })).spec).toEqual(spec);
  expect((await first(results)).spec).toEqual(spec);
  expect((await first(berth.assignments('h1'))).assignments[0].spec).toEqual(spec);
  expect((await berth.capacity({ resources: { VCPU: 1 }, hints: spec })).fits).toBe(7);
});
