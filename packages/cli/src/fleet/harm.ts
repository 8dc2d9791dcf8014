// What is wrong with the work in a fleet. A change does harm where it makes any of this new or worse.
import { formatList } from '@berth/api';
import { exceededLimitsOfTree, excessesOfTenant } from '@berth/placement-state/fleet-apply';
import {
  CONSTRAINTS,
  describeSelector,
  type Fleet,
  type Host,
  type InstanceEntity,
  matchesSelector,
  type Needs,
  needsOf,
  overloadOf,
  overloadToShed,
  workloadNameOf,
} from '@berth/state';

export interface Harm {
  readonly kind: 'capacity' | 'shed' | 'limit' | 'group' | 'constraint' | 'spare' | 'prune';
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
  for (const { entity, instances } of fleet.workloads()) {
    const needs = needsOf(entity.definition);
    for (const instance of instances.values()) {
      const host = fleet.hosts.get((instance.move ?? instance).host);
      const subject = `${workloadNameOf(entity.workload)} #${instance.instance}`;
      for (const [rule, words] of host ? unmetNeeds(instance, host, needs, fleet) : [])
        add(
          'constraint',
          `${entity.workload}\n${instance.instance}\n${rule}`,
          1,
          `${subject} is on ${host?.name}, and needs a host that ${words}`,
        );
    }
  }
  return violations;
}

function* unmetNeeds(
  instance: InstanceEntity,
  host: Host,
  needs: Needs,
  fleet: Fleet,
): Iterable<[rule: string, words: string]> {
  for (const { name, admits, words } of PLACEMENT_RULES)
    if (!admits(host, needs, fleet)) yield [name, words(needs, [host], fleet, 1)];
  const suppliers = Object.keys((instance.move ?? instance).allocations).flatMap((name) => fleet.provider(name) ?? []);
  for (const pool of suppliers)
    if (pool.report?.shared && !host.pools.includes(pool))
      yield [`pool ${pool.name}`, `can reach its data in pool ${pool.name}`];
  for (const { part, amounts, count, capabilities } of needs.demands) {
    if (!capabilities || amounts.length === 0) continue;
    const matching = suppliers.filter((each) => matchesSelector(capabilities, (name) => each.hasCapability(name)));
    if (matching.length < count) yield [`part ${part}`, `has ${describeSelector(capabilities)} for its part ${part}`];
  }
}
