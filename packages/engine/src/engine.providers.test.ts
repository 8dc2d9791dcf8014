import type { Definition } from '@berth/api';
import { runAtOnce } from '@berth/base';
import { needsOf } from '@berth/state';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { outcomeOf, refusalOf } from './engine.fixture.ts';
import { Engine } from './engine.ts';
import { ProviderAssignment } from './providers/assignment.ts';
import { Balance } from './providers/search-budget.ts';
import { fill, fleetOf, host, node, times } from './testing/fleet.fixture.ts';

const STOPPED_CLOCK = { now: () => 0 };
const GPU = { resources: { GPU: 1 } };
const gpus = (prefix: string, count: number, total = 1) =>
  times(count, (index) => node(`${prefix}${index}`, { GPU: total }));
const named = (count: number) => times(count, (index) => ({ name: `part${index}`, ...GPU }));

afterEach(() => vi.restoreAllMocks());

describe.for<[string, number, (size: number) => [Definition, number?]]>([
  ['one part with a count', 1, (count) => [{ parts: [{ ...GPU, count }] }]],
  ['identical parts', 1, (size) => [{ parts: named(size) }]],
  ['isolated parts on devices that could take more', 4, (size) => [{ parts: named(size), isolate: true }]],
  [
    'parts of differing sizes that each fill over half a device',
    100,
    (size) => [{ parts: times(size, (index) => ({ resources: { GPU: 51 + index } })) }],
  ],
  ['instances of one device each', 1, (size) => [GPU, size]],
])('%s', ([, total, request]) => {
  test.for([
    [16, true],
    [17, false],
  ] as const)('a request for %i of 16 devices is decided without trying permutations', ([size, fits]) => {
    const assign = vi.spyOn(ProviderAssignment.prototype, 'assign');
    const outcome = outcomeOf(fleetOf(host('h1', {}, { children: gpus('gpu', 16, total) })), ...request(size));
    expect(outcome).toMatch(fits ? /^placed$/ : /^no-(match|capacity)$/);
    expect(assign.mock.calls.length).toBeLessThanOrEqual(4 * size);
  });
});

test.for([
  [8, 'placed'],
  [9, 'no-match'],
] as const)(
  'a request for %i devices under one NUMA node with 8 is decided without trying permutations',
  ([size, outcome]) => {
    const assign = vi.spyOn(ProviderAssignment.prototype, 'assign');
    const children = times(2, (index) => node(`numa${index}`, { VCPU: 8 }, { children: gpus(`numa${index}/gpu`, 8) }));
    const parts = [...named(size), { name: 'cpu', resources: { VCPU: 1 } }];
    const sameSubtree = [parts.map(({ name }) => name)];
    expect(outcomeOf(fleetOf(host('h1', {}, { children })), { parts, sameSubtree })).toBe(outcome);
    expect(assign.mock.calls.length).toBeLessThanOrEqual(4 * size);
  },
);

describe('a search that runs out of budget', () => {
  // Even amounts can't fill devices of odd sizes, which counting totals or slots doesn't detect.
  const sizes = times(24, (index) => 100 + 2 * index);
  const hard = { parts: sizes.map((GPU) => ({ resources: { GPU } })) };
  const children = [363, 365, 367, 369, 371, 373, 375, 375].map((GPU, index) => node(`gpu${index}`, { GPU }));

  test('is refused with search-limit, not no-capacity', () => {
    expect(refusalOf(fleetOf(host('h1', {}, { children })), hard)).toMatchObject({
      code: 'search-limit',
      message: expect.stringContaining('there may be room'),
    });
  });

  describe('with a small search limit', () => {
    beforeEach(() => void vi.spyOn(Balance.prototype, 'searchLimit', 'get').mockReturnValue(5000));

    test('is refused with search-limit again when the cached ranking is reused', () => {
      const engine = new Engine(fleetOf(host('h1', {}, { children })));
      const limited = { reason: { code: 'search-limit' } };
      expect(times(2, () => engine.findOrExplain(needsOf(hard), 1))).toMatchObject([limited, limited]);
    });

    test.for([1, 3])('is searched in short slices, with the same outcome, for %i instances', (count) => {
      const hostOf = (name: string) =>
        host(name, {}, { children: children.map((child) => ({ ...child, provider: `${name}/${child.provider}` })) });
      const fleet = fleetOf(...times(20, (index) => hostOf(`h${index}`)));
      const [engine, whole] = [new Engine(fleet), refusalOf(fleet, hard, count)];
      // The clock counts the work: a millisecond for every ten picks that are tried.
      const tried = vi.spyOn(ProviderAssignment.prototype, 'assign').mock.calls;
      const steps = engine.inSteps({ now: () => tried.length / 10 }, () => engine.findOrExplain(needsOf(hard), count));

      const work: number[] = [];
      let step: IteratorResult<void, unknown>;
      do {
        const before = tried.length;
        step = steps.next();
        work.push(tried.length - before);
      } while (!step.done);

      expect(step.value).toEqual({ reason: whole });
      expect(Math.max(...work)).toBeLessThan(tried.length / 3);
    });

    test('is reported although the explanation does not repeat it', () => {
      const devices = [333, 335, 337, 339, 341, 343, 345, 345].map((GPU, index) => node(`gpu${index}`, { GPU }));
      const engine = new Engine(fleetOf(host('h1', {}, { children: devices })));
      const needs = needsOf({ parts: times(12, (index) => ({ resources: { GPU: 102 + 2 * index } })) });
      const result = runAtOnce(engine.inSteps(STOPPED_CLOCK, () => engine.findOrExplain(needs, 2)));
      expect(result).toMatchObject({ reason: { code: 'search-limit' } });
    });

    test('leaves steps for an eviction', () => {
      const { spend } = Balance.prototype;
      vi.spyOn(Balance.prototype, 'searchLimit', 'get').mockImplementation(function () {
        return this.isUsedUp ? 500 : 5000;
      });
      vi.spyOn(Balance.prototype, 'spend').mockImplementation(function (steps) {
        spend.call(this, 1000 * steps);
      });
      const fleet = fleetOf(
        host('h1', { VCPU: 1 }, { children }),
        host('h2', { VCPU: 1 }, { children: gpus('large', 8, 385) }),
      );
      fill(fleet, 'h2', { VCPU: 1 });
      const [engine, needs] = [new Engine(fleet), needsOf({ ...hard, resources: { VCPU: 1 }, priority: 1 })];
      const found = runAtOnce(engine.inSteps(STOPPED_CLOCK, () => engine.findWithPreemption(needs, 1, 'eviction')));
      expect(found).toMatchObject({ placements: [{ host: 'h2' }], victims: [{ host: 'h2' }] });
    });

    test('does not prevent placement on another host', () => {
      expect(outcomeOf(fleetOf(host('h2', { GPU: 9000 }), host('h1', {}, { children })), hard)).toBe('placed');
    });
  });
});

test("one part's pick does not deprive another part of its preferred capability", () => {
  const numaNode = (name: string, VCPU: number, capabilities: string[]) =>
    node(name, { VCPU }, { capabilities: ['cpu:fast'], children: [node(`${name}/gpu`, { GPU: 1 }, { capabilities })] });
  const fleet = fleetOf(host('h1', {}, { children: [numaNode('large', 8, []), numaNode('small', 4, ['gpu:fast'])] }));
  const parts = [
    { name: 'cpu', resources: { VCPU: 1 }, capabilities: { prefer: ['cpu:fast'] } },
    { name: 'gpu', ...GPU, capabilities: { prefer: ['gpu:fast'] } },
  ];
  expect(new Engine(fleet).findOrExplain(needsOf({ parts, sameSubtree: [['cpu', 'gpu']] }), 1)).toMatchObject({
    placements: [{ suppliers: ['small', 'small/gpu'] }],
  });
});
