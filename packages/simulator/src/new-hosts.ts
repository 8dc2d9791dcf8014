// Copies of a host, for a plan of how many more are needed.
import type { ProviderNode } from '@berth/api';
import { groupBy } from '@berth/base';
import { domainOf, type Fleet, type FleetEntity, type Host } from '@berth/state';

export interface Layout {
  /** How many share a new rack. By default as many as are in the model's. */
  readonly perRack?: number;
  /** Domains that they must be in. */
  readonly topology?: Readonly<Record<string, string>>;
  /** Unless its level is `host` or `rack`, they are dealt out over those domains, and new ones if it would leave none. */
  readonly loss?: { readonly level: string; readonly count: number };
}

/** The ledger's entities for `count` hosts with the model's hardware, capabilities and aggregates, in new racks. */
export function copiesOf(model: Host, count: number, fleet: Fleet, layout: Layout): FleetEntity[] {
  const hasRack = model.topology.has('rack');
  const { perRack = hasRack ? fleet.hostsIn('rack', domainOf(model, 'rack') as string).length : 1 } = layout;
  // No provider or domain has this in its name, so no copy takes the place of one.
  let prefix = 'new';
  const names = [...fleet.providers()].flatMap(({ name, tree }) => [name, ...(tree?.topology.values() ?? [])]);
  while (names.some((name) => name.startsWith(`${prefix}-`))) prefix += '+';
  const sites = sitesFor(model, fleet, prefix, layout.loss);
  return Array.from({ length: count }, (_, index) => {
    const site = sites.reduce((a, b) => (b.hosts < a.hosts ? b : a));
    const rack = hasRack && { rack: `${prefix}-${Math.floor(site.added / perRack) + 1}` };
    [site.hosts, site.added] = [site.hosts + 1, site.added + 1];
    return copyOf(model, `${prefix}-${index + 1}`, { ...site.topology, ...rack, ...layout.topology });
  }).flat();
}

function sitesFor(
  model: Host,
  { hosts }: Fleet,
  prefix: string,
  { level, count } = { level: 'host', count: 1 },
): Array<{ topology: Record<string, string>; hosts: number; added: number }> {
  const all =
    level === 'host' || level === 'rack' ? [] : [...hosts.values()].filter(({ domains }) => domains.has(level));
  const domains = all.length > 0 ? [...groupBy(all, (host) => domainOf(host, level)).values()] : [[model]];
  const present = domains.map((members) => ({
    topology: Object.fromEntries((members.includes(model) ? model : (members[0] as Host)).topology),
    hosts: members.length,
    added: 0,
  }));
  const further = Array.from({ length: all.length > 0 ? count + 1 - domains.length : 0 }, (_, index) => ({
    topology: { ...Object.fromEntries(model.topology), [level]: `${prefix}-${index + 1}` },
    hosts: 0,
    added: 0,
  }));
  return [...present, ...further];
}

function copyOf({ report, providers }: Host, name: string, topology: Record<string, string>): FleetEntity[] {
  const nameOf = (provider: string): string => (provider === report.provider ? name : `${name}/${provider}`);
  const nodeOf = ({ provider, inventory, children }: ProviderNode): ProviderNode => ({
    provider: nameOf(provider),
    inventory,
    children: children?.map(nodeOf),
  });
  return [
    { type: 'provider', ...nodeOf(report), topology, baremetal: report.baremetal },
    ...providers.flatMap(({ name: own, capabilityRecords, aggregates }) => [
      ...capabilityRecords.map((record) => ({ ...record, provider: nameOf(own) })),
      ...aggregates.map(({ name: aggregate }) => ({ type: 'membership', aggregate, provider: nameOf(own) }) as const),
    ]),
  ];
}
