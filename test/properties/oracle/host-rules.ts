import type { Definition, GroupRule, Selector } from '@berth/api';
import type { CellModel, ModelProvider } from './cell-model.ts';

export function hasMatch(names: readonly string[], pattern: string): boolean {
  return names.some((name) => (pattern.endsWith(':*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
}

export function satisfies(names: readonly string[], { require = [], forbid = [], anyOf = [] }: Selector = {}) {
  return (
    require.every((pattern) => hasMatch(names, pattern)) &&
    forbid.every((pattern) => !hasMatch(names, pattern)) &&
    anyOf.every((choices) => choices.some((pattern) => hasMatch(names, pattern)))
  );
}

/** The constraints that don't depend on the host's usage. */
export function matches(cell: CellModel, host: ModelProvider, definition: Definition): boolean {
  const { hosts, topology = {}, aggregates, tenant, groups = [] } = definition;
  const named = [...(aggregates?.require ?? []), ...(aggregates?.anyOf ?? []).flat()];
  const tenants = cell
    .metadata(host.aggregates, 'filter_tenant_id')
    .flatMap((list) => list.split(',').map((item) => item.trim()));
  return (
    host.isAvailable &&
    (hosts?.only?.includes(host.name) ?? true) &&
    !hosts?.except?.includes(host.name) &&
    satisfies(host.capabilities, definition.capabilities) &&
    satisfies(host.aggregates, aggregates) &&
    Object.entries(topology).every(([level, domain]) => cell.domainNameOf(host.name, level) === domain) &&
    (tenants.length === 0 || tenants.includes(tenant ?? '')) &&
    host.aggregates.every((name) => cell.metadata([name], 'isolated')[0] !== 'true' || named.includes(name)) &&
    groups.every(({ soft, level = 'host' }) => soft || cell.domainOf(host.name, level) !== undefined)
  );
}

/** The constraints that depend on the host's instances, except for resource amounts. */
export function acceptsAnother(cell: CellModel, host: ModelProvider, definition: Definition): boolean {
  const { maxInstancesPerHost, maxIoOpsPerHost, maxLoad = Infinity } = cell.policy;
  const occupants = cell.occupants.filter((occupant) => occupant.host === host.name);
  return (
    occupants.every(({ exclusive }) => !exclusive && !host.root.baremetal) &&
    cell.conditionOf(host.name)?.cleaning === undefined &&
    occupants.length < limitOf(cell, host, 'max_instances_per_host', maxInstancesPerHost) &&
    cell.ioOps(host) < limitOf(cell, host, 'max_io_ops_per_host', maxIoOpsPerHost) &&
    cell.load(host) <= maxLoad &&
    (definition.groups ?? []).every((rule) => rule.soft || violationOf(cell, host, rule, definition.tenant) === 0)
  );
}

/** By how many members the group rule would be violated if the host took one more. */
export function violationOf(cell: CellModel, host: ModelProvider, rule: GroupRule, tenant: string | undefined): number {
  const { name, policy, level = 'host', max = 1 } = rule;
  const domain = cell.domainOf(host.name, level);
  if (domain === undefined) return Infinity;
  const members = cell.occupants.flatMap(({ definition, host, inbound, leftBehind }) => {
    const own = definition.tenant === tenant && definition.groups?.find((group) => group.name === name);
    const memberDomain = own && cell.domainOf(host, level);
    return own && memberDomain ? [{ memberDomain, partition: own.partition, inbound, leftBehind }] : [];
  });
  const neighbours = members.filter(({ memberDomain }) => memberDomain === domain);
  const isMovingBetweenDomains = members.some(({ inbound }) => inbound) && neighbours.length < members.length;
  const current = members.filter(({ leftBehind }) => rule.soft || !leftBehind);
  const isElsewhere = (current.length > 0 ? current : members).every(({ memberDomain }) => memberDomain !== domain);
  if (policy === 'affinity') return isMovingBetweenDomains || (members.length > 0 && isElsewhere) ? 1 : 0;
  if (policy === 'anti-affinity') return Math.max(0, neighbours.length + 1 - max);
  return neighbours.filter(({ partition }) => partition !== rule.partition).length;
}

function limitOf(cell: CellModel, host: ModelProvider, key: string, global = Infinity): number {
  const valid = cell.metadata(host.aggregates, key).filter((value) => /^\d+$/.test(value));
  return valid.length > 0 ? Math.min(...valid.map(Number)) : global;
}
