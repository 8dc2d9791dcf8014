import type { Definition, GroupRule } from '@berth/api';
import { CONSTRAINTS, type Fleet, needsOf, type WaitEntity } from '@berth/state';
import { expect, onTestFinished, test } from 'vitest';
import { Engine } from './engine.ts';
import { fleetOf, host, times } from './testing/fleet.fixture.ts';

const [HOSTS, MEMBERS, VCPU] = [300, 100, 8];

function fleetUnder(strategy: 'spread' | 'pack'): Fleet {
  const topologyOf = (index: number) => ({ zone: `z${Math.floor(index / 100)}`, rack: `r${Math.floor(index / 10)}` });
  const hosts = times(HOSTS, (index) => host(`h${1000 + index}`, { VCPU }, { topology: topologyOf(index) }));
  return fleetOf(...hosts, [{ type: 'policy', policy: { strategy } }]);
}

/** Counts how often a host is put to the `groups` rule, which every candidate is. A spy would record each call. */
function countChecks(): { checks: number } {
  const rule = CONSTRAINTS.find(({ name }) => name === 'groups') as (typeof CONSTRAINTS)[number];
  const [{ admits }, counter] = [rule, { checks: 0 }];
  rule.admits = (...args) => ++counter.checks > 0 && admits(...args);
  onTestFinished(() => void Object.assign(rule, { admits }));
  return counter;
}

const rule = (policy: GroupRule['policy'], level: string, soft: boolean) => ({ name: level, policy, level, soft });
const rules = (['affinity', 'anti-affinity'] as const).flatMap((policy) =>
  ['host', 'rack', 'zone'].flatMap((level) => [rule(policy, level, false), rule(policy, level, true)]),
);
const definitions: Definition[] = [
  ...rules.map((group) => ({ groups: [group] })),
  { groups: [rule('affinity', 'zone', false), rule('anti-affinity', 'host', false)] },
  { groups: [rule('anti-affinity', 'rack', true), rule('anti-affinity', 'host', true)] },
  { hosts: { only: times(100, (index) => `h${1200 + index}`) } },
];

test.for(['spread', 'pack'] as const)(
  'under %s, a search grows with members plus hosts, not their product',
  (strategy) => {
    const [fleet, counter] = [fleetUnder(strategy), countChecks()];
    for (const definition of definitions) {
      counter.checks = 0;
      new Engine(fleet).findOrExplain(needsOf({ resources: { VCPU: 1 }, ...definition }), MEMBERS);
      expect(counter.checks, JSON.stringify(definition.groups)).toBeLessThan(6 * (HOSTS + MEMBERS));
    }
  },
);

test('members that boot one by one share the work as well', () => {
  const [fleet, counter] = [fleetUnder('pack'), countChecks()];
  const [engine, needs] = [
    new Engine(fleet),
    needsOf({ resources: { VCPU: 1 }, groups: [rule('anti-affinity', 'rack', true)] }),
  ];
  for (let member = 0; member < MEMBERS; member++)
    for (const proposal of engine.find(needs, 1) ?? []) fleet.addTentatively(proposal, needs.memberships);
  expect(fleet.groups.domains(needs.memberships[0] as never).size).toBe(30);
  expect(counter.checks).toBeLessThan(6 * (HOSTS + MEMBERS));
});

test.for<[string, Definition]>([
  ['on one host', { groups: [rule('affinity', 'host', false)] }],
  ['on two hosts', { hosts: { only: ['h1000', 'h1001'] } }],
])('a waiting boot that must fit %s is woken only by a change that gives it enough room', ([, definition]) => {
  const fleet = fleetUnder('spread');
  const engine = new Engine(fleet);
  const consumer = { type: 'wait', whole: true } as WaitEntity;
  const task = { needs: needsOf({ resources: { VCPU: 1 }, ...definition }), instances: times(20, Number), consumer };
  const wakesAt = (name: string, total: number): boolean => {
    const { version } = fleet;
    for (const entity of host(name, { VCPU: total })) fleet.apply(entity, true);
    return engine.mightFitNow(task, 'free-capacity', fleet.changedSince(version));
  };
  expect([wakesAt('h1000', 11), wakesAt('h1200', 19), wakesAt('h1000', 20)]).toEqual([false, false, true]);
});
