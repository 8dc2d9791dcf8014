import type { GroupRule } from '@berth/api';
import { Engine } from '@berth/engine';
import { brokenGroupsOf, Fleet, type InstanceEntity, type MoveTask, taskOfPlanMove, tasksFit } from '@berth/state';
import { expect, test } from 'vitest';
import { Rng } from '../harness/rng.ts';

const SEEDS = Number(process.env.MENDING_SEEDS ?? 60);
const MAX_ROUNDS = 40;

interface Member {
  name: string;
  size: number;
  host: number;
  movable: boolean;
  rule: GroupRule;
}
interface World {
  hosts: Array<{ capacity: number; topology: { zone: string; rack: string } }>;
  members: Member[];
}

/** Members lie anywhere, whatever their rules say. Rack names repeat across zones. */
function randomWorld(random: Rng): World {
  const hosts = random.times(3, 6, () => ({
    capacity: random.between(3, 12),
    topology: { zone: random.pick(['a', 'b']), rack: random.pick(['r1', 'r2']) },
  }));
  const rules = ['g', 'h'].map((name) => ({
    name,
    policy: random.pick(['affinity', 'anti-affinity', 'partition'] as const),
    level: random.pick(['host', 'rack', 'zone']),
    soft: random.chance(0.5),
  }));
  const world: World = { hosts, members: [] };
  for (let index = 0; index < 9; index++) {
    const rule = random.pick(rules);
    const [size, host] = [random.between(1, 3), random.between(0, hosts.length - 1)];
    const partition = rule.policy === 'partition' ? random.pick(['p', 'q']) : undefined;
    if (size <= freeOn(host, world))
      world.members.push({ name: `w${index}`, size, host, movable: random.chance(0.9), rule: { ...rule, partition } });
  }
  return world;
}

function freeOn(host: number, { hosts, members }: World): number {
  return members.reduce((free, member) => free - (member.host === host ? member.size : 0), hosts[host].capacity);
}

function instanceOf({ name, size, host }: Member): InstanceEntity {
  const place = { claim: `c${name.slice(1)}`, host: `${host}`, allocations: { [host]: { VCPU: size } }, claimedAt: 0 };
  return { type: 'instance', workload: name, instance: 0, state: 'running', ...place };
}

function fleetOf({ hosts, members }: World): Fleet {
  const fleet = new Fleet();
  for (const [index, { capacity, topology }] of hosts.entries())
    fleet.apply({ type: 'provider', provider: `${index}`, inventory: { VCPU: { total: capacity } }, topology }, true);
  for (const member of members) {
    const definition = { resources: { VCPU: member.size }, movable: member.movable, groups: [member.rule] };
    fleet.apply({ type: 'workload', workload: member.name, id: member.name, arrival: 0, definition }, true);
    fleet.apply(instanceOf(member), true);
  }
  return fleet;
}

function domainOf(host: number, { level }: GroupRule, { hosts }: World): string {
  const { zone, rack } = hosts[host].topology;
  return level === 'host' ? `${host}` : level === 'zone' ? zone : `${zone} ${rack}`;
}

/** For affinity, the surplus domains. Otherwise, the ordered pairs of members that must not share their domain. */
function faultsOf(group: string, world: World): number {
  const members = world.members.filter(({ rule }) => rule.name === group);
  const domains = members.map(({ host, rule }) => domainOf(host, rule, world));
  if (members[0]?.rule.policy === 'affinity') return new Set(domains).size - 1;
  const clash = (a: number, b: number): boolean =>
    a !== b &&
    domains[a] === domains[b] &&
    (members[a].rule.policy === 'anti-affinity' || members[a].rule.partition !== members[b].rule.partition);
  return members.flatMap((_, a) => members.filter((__, b) => clash(a, b))).length;
}

/** Whether moving this member alone would surely be an improvement. */
function mendsAlone(member: Member, host: number, world: World): boolean {
  if (!member.movable || member.size > freeOn(host, world)) return false;
  const { name, soft, policy } = member.rule;
  const moved = { ...world, members: world.members.map((each) => (each === member ? { ...each, host } : each)) };
  const without = { ...world, members: world.members.filter((each) => each !== member) };
  const isAllowed = (soft && policy !== 'partition') || faultsOf(name, moved) === faultsOf(name, without);
  return isAllowed && faultsOf(name, moved) < faultsOf(name, world);
}

test('rebalances pass the checks, worsen no rule, and end when no single move would mend one', () => {
  let mended = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = new Rng(seed);
    const world = randomWorld(random);
    const options = { goal: random.pick(['pack', 'spread'] as const), maxMoves: random.pick([1, 2, 20]) };
    const faults = (): number[] => ['g', 'h'].map((group) => faultsOf(group, world));
    const brokenAtFirst = faults().filter(Boolean).length;
    for (let round = 0; ; round++) {
      expect(round, `seed ${seed}`).toBeLessThan(MAX_ROUNDS);
      const [fleet, before] = [fleetOf(world), faults()];
      const { moves } = new Engine(fleet).rebalance(options);
      const { hard, soft } = brokenGroupsOf(fleet);
      expect(hard + soft, `seed ${seed}`).toBe(before.filter(Boolean).length);
      if (moves.length === 0) break;
      expect(moves.length).toBeLessThanOrEqual(options.maxMoves);
      for (const move of moves) {
        const now = fleetOf(world);
        expect(tasksFit([taskOfPlanMove(move, now) as MoveTask], now), `seed ${seed}`).toBe(true);
        world.members.filter(({ name }) => name === move.workload)[0].host = Number(move.to.host);
      }
      for (const [group, after] of faults().entries()) expect(after, `seed ${seed}`).toBeLessThanOrEqual(before[group]);
    }
    const mendable = world.members.filter((member) => world.hosts.some((_, host) => mendsAlone(member, host, world)));
    expect(mendable, `seed ${seed}`).toEqual([]);
    mended += brokenAtFirst - faults().filter(Boolean).length;
  }
  expect(mended).toBeGreaterThan(SEEDS / 2);
});
