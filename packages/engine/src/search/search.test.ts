import type { Definition } from '@berth/contracts';
import { needsOf } from '@berth/fleet';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Engine } from '../engine.ts';
import { branch, fleetOf, host, outcomeOf, refusalOf, several } from '../fleet.fixture.ts';
import { Board } from './board.ts';
import { Effort } from './effort.ts';

const GPU = { resources: { GPU: 1 } };
const gpus = (prefix: string, count: number, total = 1) =>
  several(count, (index) => branch(`${prefix}${index}`, { GPU: total }));
const named = (count: number) => several(count, (index) => ({ name: `part${index}`, ...GPU }));

afterEach(() => vi.restoreAllMocks());

describe.for<[string, number, (size: number) => [Definition, number?]]>([
  ['one part with a count', 1, (count) => [{ parts: [{ ...GPU, count }] }]],
  ['identical parts', 1, (size) => [{ parts: named(size) }]],
  ['isolated parts on devices that could take more', 4, (size) => [{ parts: named(size), isolate: true }]],
  [
    'parts of differing sizes that each fill over half a device',
    100,
    (size) => [{ parts: several(size, (index) => ({ resources: { GPU: 51 + index } })) }],
  ],
  ['instances of one device each', 1, (size) => [GPU, size]],
])('%s', ([, total, request]) => {
  test.for([
    [16, true],
    [17, false],
  ] as const)('%i of 16 devices is answered without permuting', ([size, fits]) => {
    const take = vi.spyOn(Board.prototype, 'take');
    const outcome = outcomeOf(
      fleetOf(host('h1', {}, { children: gpus('gpu', 16, total) })),
      ...request(size),
    );
    expect(outcome).toMatch(fits ? /^placed$/ : /^no-(match|capacity)$/);
    expect(take.mock.calls.length).toBeLessThanOrEqual(4 * size);
  });
});

test.for([
  [8, 'placed'],
  [9, 'no-match'],
] as const)(
  '%i devices under one of two NUMA nodes with 8 each is answered without permuting',
  ([size, outcome]) => {
    const take = vi.spyOn(Board.prototype, 'take');
    const children = several(2, (index) =>
      branch(`numa${index}`, { VCPU: 8 }, { children: gpus(`numa${index}/gpu`, 8) }),
    );
    const parts = [...named(size), { name: 'cpu', resources: { VCPU: 1 } }];
    const sameSubtree = [parts.map(({ name }) => name)];
    expect(outcomeOf(fleetOf(host('h1', {}, { children })), { parts, sameSubtree })).toBe(outcome);
    expect(take.mock.calls.length).toBeLessThanOrEqual(4 * size);
  },
);

describe('a search that reaches its bound', () => {
  // Even amounts can't fill devices of odd sizes, which no counting of totals or slots shows.
  const sizes = several(24, (index) => 100 + 2 * index);
  const hard = { parts: sizes.map((GPU) => ({ resources: { GPU } })) };
  const children = [363, 365, 367, 369, 371, 373, 375, 375].map((GPU, index) =>
    branch(`gpu${index}`, { GPU }),
  );

  test('says so, and does not pose as a lack of capacity', () => {
    expect(refusalOf(fleetOf(host('h1', {}, { children })), hard)).toMatchObject({
      code: 'search-limit',
      message: expect.stringContaining('there may be room'),
    });
  });

  describe('with a small allowance', () => {
    beforeEach(() => void vi.spyOn(Effort.prototype, 'allowance', 'get').mockReturnValue(5000));

    test('says so again when its ranking is used again', () => {
      const engine = new Engine(fleetOf(host('h1', {}, { children })));
      const limited = { reason: { code: 'search-limit' } };
      expect(several(2, () => engine.place(needsOf(hard), 1))).toMatchObject([limited, limited]);
    });

    test('does not keep the request from another host', () => {
      expect(outcomeOf(fleetOf(host('h2', { GPU: 9000 }), host('h1', {}, { children })), hard)).toBe(
        'placed',
      );
    });
  });
});

test("one part's choice does not cost another its preferred capability", () => {
  const numaNode = (name: string, VCPU: number, capabilities: string[]) =>
    branch(
      name,
      { VCPU },
      { capabilities: ['cpu:fast'], children: [branch(`${name}/gpu`, { GPU: 1 }, { capabilities })] },
    );
  const fleet = fleetOf(
    host('h1', {}, { children: [numaNode('roomy', 8, []), numaNode('tight', 4, ['gpu:fast'])] }),
  );
  const parts = [
    { name: 'cpu', resources: { VCPU: 1 }, capabilities: { prefer: ['cpu:fast'] } },
    { name: 'gpu', ...GPU, capabilities: { prefer: ['gpu:fast'] } },
  ];
  expect(new Engine(fleet).place(needsOf({ parts, sameSubtree: [['cpu', 'gpu']] }), 1)).toMatchObject({
    placements: [{ suppliers: ['tight', 'tight/gpu'] }],
  });
});
