import { expect, test } from 'vitest';
import { packEntities, unpackEntities } from './entity-blocks.ts';

const unpacked = (entities) => [...packEntities(entities)].flatMap((block) => [...unpackEntities(block)]);

test('entities come back as their JSON would, whatever their values look like', () => {
  const entities = [
    { type: 'capabilities', provider: '{"a":1}', source: null, capabilities: [] },
    { type: 'aggregate', aggregate: 'null', metadata: { a: 1 }, capabilities: ['x:a', 'x:b'] },
    { type: 'aggregate', aggregate: '1', metadata: { spec: 2 ** 60 }, capabilities: ['x:b'] },
    { type: 'window', partition: 1, floor: 0, settled: [[2, 3]], batches: undefined },
    { type: 'provider', provider: 'h', children: [{ provider: 'h/0', inventory: { GPU: { total: 1 } } }] },
  ];
  expect(unpacked(entities)).toStrictEqual(JSON.parse(JSON.stringify(entities)));
});

test('a large fleet takes several blocks, in each of which equal values are one object', () => {
  const entities = Array.from({ length: 20_000 }, (_, index) => ({
    type: 'provider',
    provider: `h${index}`,
    inventory: { VCPU: { total: 8 } },
  }));
  const [blocks, copies] = [[...packEntities(entities)].length, unpacked(entities)];
  expect(copies).toEqual(entities);
  expect(blocks).toBeGreaterThan(1);
  expect(new Set(copies.map(({ inventory }) => inventory)).size).toBe(blocks);
});
