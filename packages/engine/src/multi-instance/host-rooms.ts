// Upper bounds on how many instances of a request fit. They rule out domains, and whole requests, without placing any.
import {
  canShare,
  type Demand,
  freeCapacity,
  type GroupMembership,
  type Host,
  instancesLeftOn,
  ioOpsLeftOn,
  type Needs,
} from '@berth/state';
import { flappingCost, maintenanceCost } from '../costs/busy-hosts.ts';
import { scarceCost } from '../costs/scarce.ts';
import { canServeUnit, hasClassesOf } from '../providers/demands.ts';
import { hostSideCandidates, type PlacementContext } from '../scoring/candidates.ts';
import { filterAndScore } from '../scoring/profile.ts';
import type { HostSelector } from '../selection/host-selector.ts';
import type { HostTable } from '../selection/host-table.ts';
import type { CacheEntry } from '../selection/shape-cache.ts';
import { groupCapacity, remainingIn } from './flow-bound.ts';

const UNKNOWN = -1;
/** Far more than one request's instances, and small enough for a column of 32 bits. */
const MAX_ROOM = 2 ** 30;

/** For one request shape: each host's room and its `avoidanceCostOf`, computed at first use after each change. */
export class HostRooms implements CacheEntry {
  readonly table: HostTable;
  readonly #rooms: Int32Array;
  readonly #avoidance: Float64Array;
  #position = 0;
  #computed = 0;

  constructor(table: HostTable) {
    this.table = table;
    this.#rooms = new Int32Array(table.size);
    this.#avoidance = new Float64Array(table.size);
  }

  static of(context: PlacementContext, selector: HostSelector): HostRooms {
    const rooms = selector.cached('rooms', context, (table) => new HostRooms(table));
    for (const slot of rooms.table.changesSince(rooms.#position)) rooms.#rooms[slot] = UNKNOWN;
    [rooms.#position, rooms.#computed] = [rooms.table.position, 0];
    return rooms;
  }

  get bytes(): number {
    return this.#rooms.byteLength + this.#avoidance.byteLength;
  }

  /** Returns each slot's room for this request. It leaves out what pools and the rules by domain allow. */
  reader(context: PlacementContext): (slot: number) => number {
    const { needs, fleet, profile } = context;
    const byHost = needs.memberships.filter(
      ({ policy, soft, level }) => policy === 'anti-affinity' && !soft && level === 'host',
    );
    const max = Math.min(MAX_ROOM, ...byHost.map((membership) => membership.max));
    const constraints = profile.perRequest.constraints.filter(
      ({ kind, appliesTo }) => kind === 'match' && appliesTo?.(needs),
    );
    const lists = { constraints, costs: [] };
    return (slot) => {
      const host = constraints.length > 0 ? this.table.hostAt(slot) : undefined;
      if (host && filterAndScore(lists, host, needs, fleet) > 0) return 0;
      if (this.#rooms[slot] === UNKNOWN) this.#compute(slot, context);
      return Math.min(max, this.#rooms[slot] as number);
    };
  }

  /** Valid for a slot that has been read and has room. */
  avoidanceAt(slot: number): number {
    return this.#avoidance[slot] as number;
  }

  #compute(slot: number, context: PlacementContext): void {
    const { budget, needs } = context;
    const host = this.table.hostAt(slot);
    const room = host ? roomOn(host, needs) : 0;
    const mayFit = host && room > 0 && (hostSideCandidates(host, context).length > 0 || budget.hitLimit);
    if (mayFit) this.#avoidance[slot] = avoidanceCostOf(host, context);
    this.#rooms[slot] = mayFit ? room : 0;
    budget.checkSlice(++this.#computed);
  }
}

/** The weighted costs that keep work off a host while another has room. */
export function avoidanceCostOf(host: Host, { needs, fleet }: PlacementContext): number {
  const { scarce, flapping, maintenance } = fleet.policy.costs;
  return (
    scarce * scarceCost.ofHost(host, needs, fleet) +
    flapping * flappingCost.ofHost(host) +
    maintenance * maintenanceCost.ofHost(host)
  );
}

/** It counts each demand and each limit by itself, and no demand that a pool could supply. */
export function roomOn(host: Host, needs: Needs, asIfEmpty = false): number {
  let room = asIfEmpty
    ? (host.maxInstances ?? MAX_ROOM)
    : Math.min(instancesLeftOn(host, needs), ioOpsLeftOn(host), MAX_ROOM);
  for (const demand of needs.demands) {
    if (demand.amounts.length === 0 || host.pools.some((pool) => hasClassesOf(pool, demand))) continue;
    room = Math.min(room, Math.floor(unitsOn(host, demand, needs, asIfEmpty) / demand.count));
  }
  return Math.max(0, room);
}

function unitsOn({ providers }: Host, demand: Demand, needs: Needs, asIfEmpty: boolean): number {
  let [units, sharedUnits] = [0, 0];
  for (const provider of providers) {
    const isShared = canShare(provider, demand);
    if (!isShared && !canServeUnit(provider, demand)) continue;
    let own = Number.POSITIVE_INFINITY;
    for (const [name, amount] of demand.amounts)
      own = Math.min(own, Math.max(0, freeCapacity(provider, name, needs, asIfEmpty)) / (isShared ? 1 : amount));
    if (isShared) sharedUnits += own;
    else units += Math.floor(own);
  }
  // Only a class of `resources` is shared, and its demand has one amount.
  return units + Math.floor(sharedUnits / (demand.amounts[0]?.[1] ?? 1));
}

/** False only if the free capacity, the hard groups and the host lists can't let `count` instances fit. */
export function mayHaveRoomFor(count: number, context: PlacementContext, selector: HostSelector): boolean {
  const rooms = HostRooms.of(context, selector);
  return mayHold(count, rooms.reader(context), rooms.table, context);
}

/** Like `mayHaveRoomFor`, with a given bound on each slot's room. */
export function mayHold(
  count: number,
  roomAt: (slot: number) => number,
  table: HostTable,
  context: PlacementContext,
): boolean {
  const allows = (membership: GroupMembership | undefined): boolean => {
    const { slots, starts, count: domains } = table.domainsBy([membership?.level ?? 'host']);
    let total = 0;
    for (let domain = 0; domain < domains && total < count; domain++) {
      let [room, limit] = [0, count];
      for (let at = starts[domain] as number; at < (starts[domain + 1] as number) && room < limit; at++) {
        const own = roomAt(slots[at] as number);
        if (own > 0 && room === 0 && membership)
          limit = Math.min(count, membersLeftIn(membership, table.hostAt(slots[at] as number) as Host, context));
        room += own;
      }
      const isAlone = membership?.policy === 'affinity' && context.fleet.groups.domains(membership).size === 0;
      total = (isAlone ? 0 : total) + Math.min(room, limit);
    }
    return total >= count;
  };
  const hard = context.needs.memberships.filter(({ soft }) => !soft);
  return hard.length > 0 ? hard.every(allows) : allows(undefined);
}

function membersLeftIn(membership: GroupMembership, host: Host, { needs, fleet }: PlacementContext): number {
  if (fleet.groups.violations(membership, host, needs.sourceHost !== undefined) > 0) return 0;
  return membership.policy === 'anti-affinity' ? remainingIn([host], groupCapacity(membership, fleet)) : MAX_ROOM;
}
