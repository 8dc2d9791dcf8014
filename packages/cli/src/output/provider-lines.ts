import {
  type DetailsDocument,
  type DrainDocument,
  type DrainMove,
  hostStateOf,
  type MachineConflictDocument,
  type ProviderDocument,
  type ProviderNodeDocument,
  totalUsage,
  type Usage,
} from '@berth/api';
import { escapeUnprintable } from '@berth/base/program';
import { describeAllocations, percent, usageCell } from './amounts.ts';
import { describeAwaitedStops, instanceLabel, shortTime, statusCell, statusLine } from './result-lines.ts';
import { classLabel, formatAmount, withSizes } from './sizes.ts';
import { labelledValues, section, type TableCell, type TableRow, table } from './table.ts';

const COLUMNS = { VCPU: 'CPUS', MEMORY_MB: 'MEMORY', DISK_GB: 'DISK' };
const INVENTORY_HEADINGS = ['PROVIDER', 'CLASS', 'USED', 'TOTAL', 'RESERVED', 'RATIO', 'STATUS'];

export function providerTable(providers: readonly ProviderDocument[]): string[] {
  return table(
    ['PROVIDER', 'STATE', 'ZONE', 'RACK', 'INSTANCES', ...Object.values(COLUMNS), 'OTHER', 'AGGREGATES', 'REASON'],
    providers.map((document) => {
      const { provider, shared, topology, aggregates } = document;
      const usages = totalUsage([document]);
      const others = [...usages].filter(([resourceClass]) => !Object.hasOwn(COLUMNS, resourceClass));
      return [
        shared ? `${provider} (pool)` : provider,
        statusCell(hostStateOf(document)),
        topology.zone,
        topology.rack,
        instancesOf(document),
        ...Object.keys(COLUMNS).map((each) => usages.get(each) && usageCell(each, usages.get(each) as Usage)),
        others.map(([each, usage]) => `${usageCell(each, usage).text} ${classLabel(each)}`).join(', ') || undefined,
        aggregates.join(',') || undefined,
        document.reason && `${document.reason} (${describeOrder(document)})`,
      ];
    }),
  );
}

export function detailsLines(details: DetailsDocument): string[] {
  const { provider: document, capabilities, limits, instances, moreInstances } = details;
  const childName = (provider: string): TableCell => (provider === document.provider ? undefined : provider);
  const capabilityRows = capabilities.map((each) => [
    each.capability,
    childName(each.provider),
    each.sources.join(', '),
  ]);
  const limitRows = limits.map(({ name, provider, value, origin }) => [name, childName(provider), `${value}`, origin]);
  const instanceRows = instances.map(
    ({ workload, instance, state, startsAfter, tenant, priority, allocations, host }) => [
      `${workload} #${instance}`,
      statusCell(state),
      describeAwaitedStops(startsAfter),
      tenant,
      priority,
      describeAllocations(allocations, host),
    ],
  );
  return [
    ...labelledValues({
      Provider: document.provider,
      ...('root' in document ? { Host: document.root, Status: document.status } : rootFieldsOf(document)),
      Reason: document.reason,
      Set: document.since && `${document.status}, ${describeOrder(document)}`,
      Aggregates: document.aggregates.join(', '),
      Drain: document.drain && `${document.drain.left} of ${document.drain.total} left`,
      Deadline: shortTime(document.drain?.deadline),
    }),
    ...section('Conflicts', conflictLines('conflicts' in document ? document.conflicts : [])),
    ...section('Inventory', table(INVENTORY_HEADINGS, inventoryRows(document))),
    ...section('Capabilities', table(['CAPABILITY', 'OF', 'FROM'], capabilityRows)),
    ...section('Limits', table(['LIMIT', 'OF', 'VALUE', 'FROM'], limitRows)),
    ...section('Instances', [
      ...table(['INSTANCE', 'STATE', 'WAITS FOR', 'TENANT', 'PRIORITY', 'HOLDS'], instanceRows),
      ...(moreInstances ? [`and ${moreInstances} more`] : []),
    ]),
    ...section('What is on its way', document.drain?.moves?.map(moveLine) ?? []),
    ...(document.drain ? section("What can't leave", stuckLines(document.drain)) : []),
    ...(document.drain ? section('What waits for its turn', heldLines(document.drain)) : []),
  ];
}

export function conflictLines(conflicts: readonly MachineConflictDocument[] = []): string[] {
  return conflicts
    .flatMap(({ message, since, command }) => [
      `${message}, since ${shortTime(since)}. To accept that:`,
      `  ${command}`,
    ])
    .map(escapeUnprintable);
}

export function moveLine(move: DrainMove): string {
  const then = move.arrives ? ', which it leaves once it has arrived' : '';
  return statusLine('moving', `${instanceLabel(move)} from ${move.from} to ${move.to}${then}`);
}

export function stuckLines({ stuck }: Pick<DrainDocument, 'stuck'>): string[] {
  return stuck.map((each) => statusLine('stuck', `${instanceLabel(each)}: ${withSizes(each.reason.message)}`));
}

export function heldLines({ held = [] }: DrainDocument): string[] {
  return held.map((each) => statusLine('waiting', `${instanceLabel(each)}: ${withSizes(each.reason.message)}`));
}

function describeOrder({ by, since }: ProviderNodeDocument): string {
  return `${by === undefined ? '' : `by ${by}, `}since ${shortTime(since)}`;
}

function rootFieldsOf(document: ProviderDocument): Parameters<typeof labelledValues>[0] {
  const { shared, baremetal, cleaning, topology, flappingUntil, setAside, reservedFor, load = {}, ioOps } = document;
  return {
    State: statusCell(hostStateOf(document)),
    'Down since': shortTime(document.downSince),
    Kind: shared ? 'pool' : baremetal && `bare metal, ${baremetal}`,
    Topology: Object.entries(topology)
      .map(([level, domain]) => `${level} ${domain}`)
      .join(', '),
    Maintenance: document.maintenance?.step,
    Machine: document.machineId,
    Cleaning: cleaning && 'awaited; "berth providers cleaned" reports it',
    Flapping: flappingUntil && `a last choice until ${shortTime(flappingUntil)}`,
    'Set aside': setAside && `until ${shortTime(setAside.until)}, as ${setAside.workloads.join(', ')} failed to start`,
    'Reserved for': reservedFor?.join(', '),
    Load: Object.entries(load)
      .map(([kind, share]) => `${kind} ${percent(share ?? 0)}`)
      .join(', '),
    'I/O operations': ioOps > 0 && String(ioOps),
  };
}

function instancesOf({ instances, limits: { maxInstances } }: ProviderDocument): TableCell {
  return maxInstances === undefined ? String(instances) : usageCell('', { used: instances, capacity: maxInstances });
}

function inventoryRows({ provider, status, inventory, children }: ProviderNodeDocument, depth = 0): TableRow[] {
  const label = '  '.repeat(depth) + provider;
  const statusIfNotEnabled = status === 'enabled' ? undefined : statusCell(status);
  const rows = Object.entries(inventory).map(([resourceClass, record], index): TableRow => {
    const { total, reserved, allocationRatio } = record;
    return [
      index === 0 ? label : '',
      classLabel(resourceClass),
      usageCell(resourceClass, record),
      formatAmount(resourceClass, total),
      formatAmount(resourceClass, reserved),
      String(allocationRatio),
      statusIfNotEnabled,
    ];
  });
  return [...(rows.length > 0 ? rows : [[label]]), ...children.flatMap((child) => inventoryRows(child, depth + 1))];
}
