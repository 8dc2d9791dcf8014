// What is wrong with the work in a fleet. A change does harm where it makes any of this new or worse.
import { formatList } from '@berth/api';
import { exceededLimitsOfTree, excessesOfTenant } from '@berth/placement-state/fleet-apply';
import {
  allocationEntries,
  CONSTRAINTS,
  describeSelector,
  type Fleet,
  matchesSelector,
  type Needs,
  needsOf,
  overloadOf,
  overloadToShed,
  type Place,
  workloadNameOf,
} from '@berth/state';

export interface Harm {
  readonly kind: 'capacity' | 'shed' | 'limit' | 'group' | 'constraint' | 'booking' | 'spare' | 'prune';
  readonly message: string;
}

/** By a key that stays the same while it gets better or worse. */
export type Violations = Map<string, Harm & { readonly size: number }>;

/** These read only what an operator sets. A class that a host has lost counts as being over capacity. */
const PLACEMENT_RULES = CONSTRAINTS.filter(({ steady, name }) => steady && name !== 'resource-classes');

export function harmBetween(before: Violations, after: Violations): Harm[] {
  return [...after].flatMap(([key, { kind, message, size }]) =>
    size > (before.get(key)?.size ?? 0) ? { kind, message } : [],
  );
}

export function violationsIn(fleet: Fleet): Violations {
  const violations: Violations = new Map();
  const add = (kind: Harm['kind'], key: string, size: number, message: string): void =>
    void violations.set(`${kind} ${key}`, { kind, message, size });
  for (const tree of [...fleet.hosts.values(), ...fleet.pools.values()]) {
    if (overloadOf(tree, fleet.policy) === 0) continue;
    for (const { key, excess, describe } of exceededLimitsOfTree(tree))
      add('capacity', key, excess, describe().replace(' is now ', ' would be '));
    const overload = tree.report.shared ? 0 : overloadToShed(tree, fleet);
    const names = formatList([...new Set(Array.from(tree.root.instances, ({ workload }) => workloadNameOf(workload)))]);
    add('shed', tree.name, overload, `${tree.name} would shed work, by moving or evicting some of ${names}`);
  }
  for (const account of fleet.tenants.set)
    for (const { key, excess, message } of excessesOfTenant(account)) add('limit', key, excess, `tenant ${message}`);
  for (const rule of fleet.groups.brokenRules()) {
    const tally = fleet.groups.tally(rule);
    add('group', rule.group, tally.misplaced, `a group rule would be broken: ${tally.describe()}`);
  }
  for (const { entity, instances, waits } of fleet.workloads()) {
    const [name, needs] = [workloadNameOf(entity.workload), needsOf(entity.definition)];
    for (const instance of instances.values()) {
      const place = instance.move ?? instance;
      const subject = `${name} #${instance.instance} is on ${place.host}`;
      for (const [rule, words] of unmetNeeds(place, needs, fleet))
        add(
          'constraint',
          `${entity.workload}\n${instance.instance}\n${rule}`,
          1,
          `${subject}, and needs a host that ${words}`,
        );
    }
    for (const { startAt, reservation } of waits.values())
      for (const place of startAt === undefined ? [] : (reservation?.places ?? []))
        if (!couldHold(place, fleet) || [...unmetNeeds(place, needs, fleet)].length > 0)
          add(
            'booking',
            `${entity.workload}\n${place.host}`,
            1,
            `the booking ${name} would lose its room on ${place.host}`,
          );
  }
  return violations;
}

/** Whether the place fits with nothing else there. */
function couldHold({ allocations }: Place, fleet: Fleet): boolean {
  return allocationEntries(allocations).every(([name, resourceClass, amount]) => {
    const provider = fleet.provider(name);
    const capacity = provider?.supplies.get(resourceClass)?.capacity ?? 0;
    return (
      !(provider?.unavailableReason ?? provider?.root?.unavailableReason) &&
      (amount <= capacity || !fleet.policy.limitCapacity)
    );
  });
}

function* unmetNeeds(place: Place, needs: Needs, fleet: Fleet): Iterable<[rule: string, words: string]> {
  const host = fleet.hosts.get(place.host);
  if (!host) return;
  for (const { name, admits, words } of PLACEMENT_RULES)
    if (!admits(host, needs, fleet)) yield [name, words(needs, [host], fleet, 1)];
  const suppliers = Object.keys(place.allocations).flatMap((name) => fleet.provider(name) ?? []);
  for (const pool of suppliers)
    if (pool.report?.shared && !host.pools.includes(pool))
      yield [`pool ${pool.name}`, `can reach its data in pool ${pool.name}`];
  for (const { part, amounts, count, capabilities } of needs.demands) {
    if (!capabilities || amounts.length === 0) continue;
    const matching = suppliers.filter((each) => matchesSelector(capabilities, (name) => each.hasCapability(name)));
    if (matching.length < count) yield [`part ${part}`, `has ${describeSelector(capabilities)} for its part ${part}`];
  }
}
