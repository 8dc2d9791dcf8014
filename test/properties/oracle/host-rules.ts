import type { Definition, GroupRule, Selector } from '@berth/contracts';
import type { Cell, Node } from './cell.ts';

export function has(names: readonly string[], pattern: string): boolean {
  return names.some((name) =>
    pattern.endsWith(':*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern,
  );
}

export function satisfies(
  names: readonly string[],
  { require = [], forbid = [], anyOf = [] }: Selector = {},
) {
  return (
    require.every((pattern) => has(names, pattern)) &&
    forbid.every((pattern) => !has(names, pattern)) &&
    anyOf.every((choices) => choices.some((pattern) => has(names, pattern)))
  );
}

/** The rules that would hold or fail just the same if the host were empty. */
export function matches(cell: Cell, host: Node, definition: Definition): boolean {
  const { hosts, topology = {}, aggregates, tenant, groups = [] } = definition;
  const named = [...(aggregates?.require ?? []), ...(aggregates?.anyOf ?? []).flat()];
  const tenants = cell
    .metadata(host.aggregates, 'filter_tenant_id')
    .flatMap((list) => list.split(',').map((item) => item.trim()));
  return (
    host.open &&
    (hosts?.only?.includes(host.name) ?? true) &&
    !hosts?.except?.includes(host.name) &&
    satisfies(host.capabilities, definition.capabilities) &&
    satisfies(host.aggregates, aggregates) &&
    Object.entries(topology).every(([level, domain]) => cell.domainOf(host.name, level) === domain) &&
    (tenants.length === 0 || tenants.includes(tenant ?? '')) &&
    host.aggregates.every(
      (name) => cell.metadata([name], 'isolated')[0] !== 'true' || named.includes(name),
    ) &&
    groups.every(({ soft, level = 'host' }) => soft || cell.domainOf(host.name, level) !== undefined)
  );
}

/** The rules that depend on what runs already, amounts apart. */
export function takesAnother(cell: Cell, host: Node, definition: Definition): boolean {
  const { maxInstancesPerHost, maxIoOpsPerHost, maxLoad = Infinity } = cell.policy;
  const residents = cell.residents.filter((resident) => resident.host === host.name);
  return (
    residents.every(({ exclusive }) => !exclusive && !host.root.baremetal) &&
    cell.conditionOf(host.name)?.cleaning === undefined &&
    residents.length < limitOf(cell, host, 'max_instances_per_host', maxInstancesPerHost) &&
    cell.ioOps(host) < limitOf(cell, host, 'max_io_ops_per_host', maxIoOpsPerHost) &&
    cell.load(host) <= maxLoad &&
    (definition.groups ?? []).every(
      (rule) => rule.soft || excessOf(cell, host, rule, definition.tenant) === 0,
    )
  );
}

/** By how many members a group's rule would be broken if the host took one more. */
export function excessOf(cell: Cell, host: Node, rule: GroupRule, tenant: string | undefined): number {
  const { name, policy, level = 'host', max = 1 } = rule;
  const domain = cell.domainOf(host.name, level);
  if (domain === undefined) return Infinity;
  const members = cell.residents.flatMap(({ definition, host, inbound }) => {
    const own = definition.tenant === tenant && definition.groups?.find((group) => group.name === name);
    const place = own && cell.domainOf(host, level);
    return own && place ? [{ place, partition: own.partition, inbound }] : [];
  });
  const neighbours = members.filter(({ place }) => place === domain);
  const straddles = members.some(({ inbound }) => inbound) && neighbours.length < members.length;
  if (policy === 'affinity') return straddles || (members.length > 0 && neighbours.length === 0) ? 1 : 0;
  if (policy === 'anti-affinity') return Math.max(0, neighbours.length + 1 - max);
  return neighbours.filter(({ partition }) => partition !== rule.partition).length;
}

function limitOf(cell: Cell, host: Node, key: string, global = Infinity): number {
  const valid = cell.metadata(host.aggregates, key).filter((value) => /^\d+$/.test(value));
  return valid.length > 0 ? Math.min(...valid.map(Number)) : global;
}
