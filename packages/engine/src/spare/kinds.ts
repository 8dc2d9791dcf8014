// Sorts instances into kinds. A plan needs only to know how many of each kind a loss would take.
import { canonicalJson, type Definition } from '@berth/api';
import { getOrInsert, sumOf } from '@berth/base';
import { type Fleet, type GroupMembership, membershipsOf, type PoolShares } from '@berth/state';
import { sizeAmong } from '../arrangement/totals.ts';
import { GroupCounters } from './counters.ts';
import { Shape } from './shapes.ts';
import type { Sites } from './sites.ts';

const MIN_KINDS_TO_SWEEP = 1024;

export interface HardGroup {
  readonly membership: GroupMembership;
  readonly counters: GroupCounters;
}

/** Instances that can take each other's places in a plan. */
export interface Kind {
  readonly shape: Shape;
  readonly groups: readonly HardGroup[];
  /** The first of its groups that is an affinity group. */
  readonly affinity: HardGroup | undefined;
  /** How many there are. */
  count: number;
}

export class Kinds {
  readonly shapes = new Map<string, Shape>();
  readonly #sites: Sites;
  readonly #fleet: Fleet;
  readonly #kinds = new Map<string, Kind>();
  readonly #groups = new Map<string, GroupCounters>();
  /** Workloads with equal definitions share one object. */
  #byDefinition = new WeakMap<Definition, Kind>();
  #sweepAt = MIN_KINDS_TO_SWEEP;

  constructor(sites: Sites, fleet: Fleet) {
    this.#sites = sites;
    this.#fleet = fleet;
  }

  of(definition: Definition, shares: PoolShares | undefined): Kind {
    if (shares) return this.#find(definition, shares);
    return getOrInsert(this.#byDefinition, definition, () => this.#find(definition, undefined));
  }

  /** Forgets the kinds that have no instance, once they may be many. No plan may still have a slot for one. */
  sweep(plans: Iterable<{ readonly cursors: Map<Shape, number> }>): void {
    if (this.#kinds.size < this.#sweepAt) return;
    const live = new Set<object>();
    for (const kind of this.#kinds.values())
      if (kind.count !== 0) for (const each of [kind, kind.shape, ...kind.groups.map(countersOf)]) live.add(each);
    if ([...this.shapes.values()].some((shape) => !live.has(shape)))
      for (const { cursors } of plans) for (const shape of cursors.keys()) if (!live.has(shape)) cursors.delete(shape);
    for (const map of [this.#kinds, this.shapes, this.#groups])
      for (const [key, value] of map) if (!live.has(value)) map.delete(key);
    this.#byDefinition = new WeakMap();
    this.#sweepAt = MIN_KINDS_TO_SWEEP + 2 * this.#kinds.size;
  }

  #find(definition: Definition, shares: PoolShares | undefined): Kind {
    const { resources, parts, isolate, sameSubtree, capabilities, aggregates, topology, hosts, tenant, hints } =
      definition;
    const fields = { resources, parts, isolate, sameSubtree, capabilities, aggregates, topology, hosts, tenant, hints };
    const shapeKey = canonicalJson([fields, shares]);
    const memberships = membershipsOf(definition).filter(({ soft }) => !soft);
    const keyOf = ({ group, ruleText }: GroupMembership): string => group + ruleText;
    const key = shapeKey + JSON.stringify(memberships.map((each) => [keyOf(each), each.partition]));
    return getOrInsert(this.#kinds, key, () => {
      const shape = getOrInsert(this.shapes, shapeKey, () => new Shape(fields, shares, this.#sites, this.#fleet));
      const groups = memberships.map((membership) => ({
        membership,
        counters: getOrInsert(this.#groups, keyOf(membership), () => new GroupCounters()),
      }));
      return { shape, groups, affinity: groups.find(({ membership }) => membership.policy === 'affinity'), count: 0 };
    });
  }
}

function countersOf({ counters }: HardGroup): GroupCounters {
  return counters;
}

/** Those with the most conditions on their hosts, and among those the largest. */
export function hardestFirst(kinds: Kind[]): Kind[] {
  if (kinds.length < 2) return kinds;
  const sizeOf = sizeAmong(kinds.map(({ shape }) => ({ needs: shape.needs, instances: [0] })));
  const conditionsOf = ({ shape, affinity }: Kind): number => {
    const { hosts, capabilities, aggregates, topology } = shape.needs.definition;
    const conditions = [
      hosts?.only,
      capabilities?.require,
      aggregates?.require,
      topology,
      affinity?.membership.level === 'host',
    ];
    return sumOf(conditions, (each) => Number(Boolean(each)));
  };
  return kinds
    .map((kind) => ({ kind, conditions: conditionsOf(kind), size: sizeOf(kind.shape.needs.totals) }))
    .sort((a, b) => b.conditions - a.conditions || b.size - a.size || b.kind.groups.length - a.kind.groups.length)
    .map(({ kind }) => kind);
}
