// Where evictions could let all of a request's instances fit, judging by amounts. It saves a what-if on the whole
// fleet.
import { groupBy, sumOf } from '@berth/base';
import { evictionCeilingOf, freeCapacity, type Host, isHardAffinity, TentativeChanges } from '@berth/state';
import { mayHold, roomOn } from '../multi-instance/host-rooms.ts';
import { type PlacementContext, passesCacheableMatchRules, passesPerRequestMatchRules } from '../scoring/candidates.ts';
import { domainKeyOf } from '../selection/domain-index.ts';
import type { HostTable } from '../selection/host-table.ts';
import type { Progress } from '../slices/sliced-search.ts';
import type { InstanceTable, InstanceTableCache } from './instance-table.ts';
import { lackOn, victimsToCover } from './lack.ts';
import { isCheaper } from './preemption-cost.ts';
import { instancesOf, type VictimCriteria, victimCandidatesAmong } from './victim-candidates.ts';

export interface EvictionScope {
  readonly hosts: readonly Host[];
  /** A lower bound on the highest priority of its victims, and an estimate of their number. */
  readonly cost: readonly number[];
}

/** One scope for each domain that the request's hard affinity groups could take, cheapest first. Without any, one. */
export function evictionScopes(
  count: number,
  criteria: VictimCriteria,
  { hosts: table, instances }: { hosts: HostTable; instances: InstanceTableCache },
  context: PlacementContext,
  progress: Progress,
): readonly EvictionScope[] {
  const { needs, fleet, budget } = context;
  const roomAfterEvictions = (host: Host | undefined): number =>
    host && passesCacheableMatchRules(host, context) && passesPerRequestMatchRules(host, context)
      ? roomWithoutVictims(host, instances.of(host, fleet), criteria, context)
      : 0;
  const rooms = progress.of(table, (): number[] => []);
  for (let done = 0; rooms.length < table.roots.length; budget.checkSlice(++done))
    rooms.push(roomAfterEvictions(table.hostAt(rooms.length)));

  const hard = needs.memberships.filter(({ soft }) => !soft);
  const withoutMembers = <Result>(work: () => Result): Result =>
    TentativeChanges.whatIfUntracked(fleet, (tentative) => {
      const members = hard.flatMap((group) => [...fleet.groups.instances(group)]);
      tentative.remove(instancesOf(victimCandidatesAmong(members, criteria, needs, fleet)));
      return work();
    });
  const roomAt = (slot: number): number => (table.hostAt(slot) ? (rooms[slot] ?? 0) : 0);
  const state = progress.of('scopes', () => {
    const levels = hard.filter(isHardAffinity).map(({ level }) => level);
    const slots = withoutMembers(() => mayHold(count, roomAt, table, context)) ? [...rooms.keys()].filter(roomAt) : [];
    const domains = groupBy(slots, (slot) => domainKeyOf(table.hostAt(slot), levels));
    const left = [...domains.values()].filter((own) => sumOf(own, roomAt) >= count);
    return { left: left.map((own) => own.map((slot) => table.hostAt(slot) as Host)), scopes: [] as EvictionScope[] };
  });
  const totals = new Map([...needs.totals].map(([name, amount]) => [name, amount * count]));
  for (let hosts = state.left.shift(); hosts; budget.checkSlice(), hosts = state.left.shift()) {
    const isOnlyOne = state.left.length + state.scopes.length === 0;
    const lack = isOnlyOne || criteria.waitsForEnds ? undefined : lackOn(hosts, totals, needs);
    const cost = lack?.size ? victimsToCover(lack, hosts, needs, fleet) : undefined;
    state.scopes.push({ hosts, cost: cost ?? [Number.NEGATIVE_INFINITY, 0] });
  }
  return state.scopes.sort((a, b) => Number(isCheaper(b.cost, a.cost)) - Number(isCheaper(a.cost, b.cost)));
}

function roomWithoutVictims(
  host: Host,
  table: InstanceTable,
  { waitsForEnds }: VictimCriteria,
  { needs }: PlacementContext,
): number {
  let room = roomOn(host, needs, true);
  for (const [name, amount] of waitsForEnds || room === 0 ? [] : needs.totals) {
    if (host.pools.some(({ supplies }) => supplies.has(name))) continue;
    const free = sumOf(host.providers, (provider) => Math.max(0, freeCapacity(provider, name, needs)));
    const freed = table
      .freedAmounts(name)
      .filter((_, row) => (table.priorities[row] as number) < evictionCeilingOf(needs.rank));
    room = Math.min(room, Math.floor((free + sumOf(freed, (each) => each)) / amount));
  }
  return room;
}
