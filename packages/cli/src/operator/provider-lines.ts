import {
  type BranchDocument,
  type DetailsDocument,
  type DrainDocument,
  hostStateOf,
  type ProviderDocument,
  totalUse,
  type Use,
} from '@berth/contracts';
import { describeAllocations, formatAmount, percent, useCell } from '../amounts.ts';
import { statusCell, statusLine } from '../result-lines.ts';
import { type Cell, facts, type Row, section, table } from '../table.ts';

const COLUMNS = { VCPU: 'CPUS', MEMORY_MB: 'MEMORY', DISK_GB: 'DISK' };

export function providerTable(providers: readonly ProviderDocument[]): string[] {
  return table(
    ['PROVIDER', 'STATE', 'ZONE', 'RACK', 'INSTANCES', ...Object.values(COLUMNS), 'OTHER', 'AGGREGATES'],
    providers.map((document) => {
      const { provider, shared, topology, aggregates } = document;
      const uses = totalUse([document]);
      const others = [...uses].filter(([resourceClass]) => !Object.hasOwn(COLUMNS, resourceClass));
      return [
        shared ? `${provider} (pool)` : provider,
        statusCell(hostStateOf(document)),
        topology.zone,
        topology.rack,
        instancesOf(document),
        ...Object.keys(COLUMNS).map((each) =>
          uses.has(each) ? useCell(each, uses.get(each) as Use) : undefined,
        ),
        others.map(([each, use]) => `${useCell(each, use).text} ${each}`).join(', ') || undefined,
        aggregates.join(',') || undefined,
      ];
    }),
  );
}

export function detailsLines(details: DetailsDocument): string[] {
  const { provider: document, capabilities, limits, instances, moreInstances } = details;
  const below = (provider: string): Cell => (provider === document.provider ? undefined : provider);
  return [
    ...facts({
      Provider: document.provider,
      ...('root' in document ? { Host: document.root, Status: document.status } : factsOf(document)),
      Aggregates: document.aggregates.join(', '),
      Drain: document.drain && `${document.drain.left} of ${document.drain.total} left`,
    }),
    ...section(
      'Inventory',
      table(['PROVIDER', 'CLASS', 'USED', 'TOTAL', 'RESERVED', 'RATIO', 'STATUS'], stockRows(document)),
    ),
    ...section(
      'Capabilities',
      table(
        ['CAPABILITY', 'OF', 'FROM'],
        capabilities.map(({ capability, provider, sources }) => [
          capability,
          below(provider),
          sources.join(', '),
        ]),
      ),
    ),
    ...section(
      'Limits',
      table(
        ['LIMIT', 'OF', 'VALUE', 'FROM'],
        limits.map(({ name, provider, value, origin }) => [name, below(provider), String(value), origin]),
      ),
    ),
    ...section('Instances', [
      ...table(
        ['INSTANCE', 'STATE', 'TENANT', 'PRIORITY', 'HOLDS'],
        instances.map(({ workload, instance, state, tenant, priority, allocations, host }) => [
          `${workload} #${instance}`,
          statusCell(state),
          tenant,
          priority,
          describeAllocations(allocations, host),
        ]),
      ),
      ...(moreInstances ? [`and ${moreInstances} more`] : []),
    ]),
    ...(document.drain ? section("What can't leave", stuckLines(document.drain)) : []),
  ];
}

export function stuckLines({ stuck }: DrainDocument): string[] {
  return stuck.map(({ workload, instance, reason }) =>
    statusLine('stuck', `${workload} #${instance}: ${reason.message}`),
  );
}

function factsOf(document: ProviderDocument): Parameters<typeof facts>[0] {
  const { shared, baremetal, cleaning, topology, setAside, reservedFor, load = {}, ioOps } = document;
  return {
    State: statusCell(hostStateOf(document)),
    Kind: shared ? 'pool' : baremetal && `bare metal, ${baremetal}`,
    Topology: Object.entries(topology)
      .map(([level, domain]) => `${level} ${domain}`)
      .join(', '),
    Cleaning: cleaning && 'awaited; "berth providers cleaned" reports it',
    'Set aside': setAside && `until ${setAside.until}, as ${setAside.workloads.join(', ')} failed to start`,
    'Reserved for': reservedFor?.join(', '),
    Load: Object.entries(load)
      .map(([kind, share]) => `${kind} ${percent(share ?? 0)}`)
      .join(', '),
    'I/O operations': ioOps > 0 && String(ioOps),
  };
}

function instancesOf({ instances, limits: { maxInstances } }: ProviderDocument): Cell {
  return maxInstances === undefined
    ? String(instances)
    : useCell('', { used: instances, capacity: maxInstances });
}

function stockRows({ provider, status, inventory, children }: BranchDocument, depth = 0): Row[] {
  const label = '  '.repeat(depth) + provider;
  const closed = status === 'enabled' ? undefined : statusCell(status);
  const rows = Object.entries(inventory).map(([resourceClass, stock], index): Row => {
    const { total, reserved, allocationRatio } = stock;
    return [
      index === 0 ? label : '',
      resourceClass,
      useCell(resourceClass, stock),
      formatAmount(resourceClass, total),
      formatAmount(resourceClass, reserved),
      String(allocationRatio),
      closed,
    ];
  });
  return [
    ...(rows.length > 0 ? rows : [[label]]),
    ...children.flatMap((child) => stockRows(child, depth + 1)),
  ];
}
