import { Engine } from '@berth/engine';
import { expect, test, vi } from 'vitest';
import { boot, clusterAfter, host } from '../scenarios/cluster.fixture.ts';

const bootsOf = (tenant: string, length: number, more: object = {}) =>
  Array.from({ length }, (_, index) => boot(`${tenant}${index}`, 1, { tenant, ...more }));

/** Sends the boots at once, and returns their tenants in the order of the decisions, each of which takes `ms`. */
async function orderOf(boots: object[], ms: number): Promise<string> {
  const cluster = await clusterAfter(host('h1', 1000));
  const [now, place] = [cluster.clock.now.bind(cluster.clock), Engine.prototype.place];
  const order: Array<string | undefined> = [];
  vi.spyOn(cluster.clock, 'now').mockImplementation(() => now() + ms * order.length);
  vi.spyOn(Engine.prototype, 'place').mockImplementation(function (this: Engine, ...args) {
    order.push(args[0].needs.definition.tenant);
    return place.apply(this, args);
  });
  const results = await cluster.sendTogether(boots);
  expect(new Set(results.map(({ status }) => status))).toEqual(new Set(['placed']));
  return order.join('');
}

test('requests that take no time are decided in the order of their arrival', async () => {
  expect(await orderOf([...bootsOf('a', 6), ...bootsOf('b', 2)], 0)).toBe('aaaaaabb');
});

test('callers whose requests take long have turns', async () => {
  expect(await orderOf([...bootsOf('a', 6), ...bootsOf('b', 3), ...bootsOf('c', 1)], 5)).toBe('aabbcaabaa');
});

test('no turn lets a lower priority overtake', async () => {
  expect(await orderOf([...bootsOf('a', 20, { priority: 1 }), ...bootsOf('b', 1)], 5)).toBe(`${'a'.repeat(20)}b`);
});
