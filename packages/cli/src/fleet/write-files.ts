// Writes a cell's fleet as the files that `berth apply` reads.

import { aggregateCommands, csvCell, gpuChildren, isHeldStep } from '@berth/api';
import { sortedSet } from '@berth/base';
import { mapSizes } from '@berth/base/files';
import { ownsCapabilities, ownsMembership, ownsStatus } from '@berth/openstack/ownership';
import { AGENT_SOURCE, byName, type Fleet, type Provider, type Tree } from '@berth/state';
import { Document, isMap, isPair, isSeq, visit } from 'yaml';
import { compareClasses, flagNameOf } from '../output/amounts.ts';
import { formatAmount } from '../output/sizes.ts';
import {
  changedTreeFields,
  policySettingsOf,
  presentTreeOf,
  providersWithRecords,
  type TreeSettings,
  withoutEmpty,
} from './fleet-settings.ts';
import { tenantSettingsOf } from './plan.ts';
import { NOT_A_HOST } from './read-sheet.ts';
import { NO_VALUE, PLAIN_LEVELS, readList, type SheetField } from './sheet-columns.ts';

/** The messages are also in an order in which `berth send` and `berth simulate` can take them. */
export function fleetYaml(fleet: Fleet): string {
  const messages = [
    { type: 'policy.set', policy: policySettingsOf(fleet) },
    ...sortedTrees(fleet).map(({ name }) => {
      const tree = presentTreeOf(name, fleet) as TreeSettings;
      return { type: 'provider.inventory', ...tree, inventory: tree.inventory ?? (tree.baremetal ? undefined : {}) };
    }),
    ...providersWithRecords(fleet).flatMap((provider) => settingMessages(provider, fleet)),
    ...[...fleet.aggregates.values()].sort(byName).flatMap(({ name: aggregate, members, entity }) => {
      const settings = withoutEmpty({ metadata: entity?.metadata, capabilities: entity?.capabilities });
      const names = sortedSet(Array.from(members, ({ name }) => name));
      const providers = names.filter((name) => !ownsMembership(aggregate, name, fleet));
      const isOpenStacks = names.length > 0 && providers.length + Object.keys(settings).length === 0;
      return isOpenStacks ? [] : aggregateCommands({ aggregate, ...settings, providers });
    }),
    ...[...fleet.tenants.set]
      .sort((a, b) => a.lineage.length - b.lineage.length || (String(a.name) < String(b.name) ? -1 : 1))
      .map(({ name, settings = {} }) => ({ type: 'tenant.set', tenant: name, ...tenantSettingsOf(settings) })),
  ];
  const withSizes = messages.map((each) =>
    mapSizes(each, (name, amount) => amount && formatAmount(name, amount as number)),
  );
  // It also quotes the texts that a reader of YAML 1.1 would take for something else.
  const document = new Document(withSizes, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  visit(document, (_, node, path) => {
    // The same settings give the same text, in whatever order they were made.
    if (isMap(node) && isPair(path.at(-1))) node.items.sort((a, b) => compareClasses(String(a.key), String(b.key)));
    const isLongList = isSeq(node) && (node.items.length > 8 || node.items.some(isMap));
    if ((isMap(node) || isSeq(node)) && path.length > 2) node.flow = !isLongList;
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** In a new cell, a file's copy of another scheduler's tree would keep that scheduler from making it. */
function sortedTrees({ hosts, pools }: Fleet): Tree[] {
  return [...hosts.values(), ...pools.values()].filter(({ report }) => report.managedBy === undefined).sort(byName);
}

function aggregatesToWrite({ name: provider, aggregates }: Provider, fleet: Fleet): string[] {
  return aggregates.map(({ name }) => name).filter((name) => !ownsMembership(name, provider, fleet));
}

/** A drain, a fence or a maintenance is left out. A member without an inventory is named, so that it is known. */
function settingMessages(provider: Provider, fleet: Fleet): object[] {
  const { name, root, capabilityRecords, capabilitiesBySource } = provider;
  const isWritten = root !== undefined && root.report?.managedBy === undefined;
  const settings = withoutEmpty({
    ...statusToWrite(provider, fleet),
    capabilities: capabilitiesBySource.get(null),
  });
  const isNeeded = Object.keys(settings).length > 0 || (!isWritten && aggregatesToWrite(provider, fleet).length > 0);
  return [
    ...(isNeeded
      ? [{ type: 'provider.set', provider: name, ...(!isWritten && { capabilities: [] }), ...settings }]
      : []),
    ...capabilityRecords
      .filter(({ source }) => source !== null && (source !== AGENT_SOURCE || !root))
      .filter(({ source }) => !ownsCapabilities(source, name, fleet))
      .sort((a, b) => (String(a.source) < String(b.source) ? -1 : 1))
      .map(({ type: _, owner: __, ...record }) => ({ type: 'provider.capabilities', ...record })),
  ];
}

function statusToWrite(provider: Provider, fleet: Fleet): { status?: string; reason?: string } {
  const { root, report, condition } = provider;
  if (root?.report?.managedBy !== undefined || ownsStatus(provider, fleet)) return {};
  const { status, order, maintenance } = condition;
  if (!status) return report && fleet.policy.newProviders === 'disabled' ? { status: 'enabled' } : {};
  return root && status === 'disabled' && !isHeldStep(maintenance?.step) ? { status, reason: order?.reason } : {};
}

export interface Sheet {
  readonly text: string;
  /** The providers that a row can't describe. Theirs has no sizes, so applying it leaves their inventories alone. */
  readonly withoutSizes: readonly string[];
}

export function hostSheet(fleet: Fleet): Sheet {
  const withoutSizes: string[] = [];
  const rows = sortedTrees(fleet).map(({ name, root }) => {
    const tree = presentTreeOf(name, fleet) as TreeSettings;
    const sizes = sizeCellsOf(tree);
    if (!sizes) withoutSizes.push(name);
    const { status, reason } = statusToWrite(root, fleet);
    const levels = Object.entries(tree.topology ?? {});
    const cells: Cell[] = [
      ['name', NOT_A_HOST.test(name) ? `'${name}` : textCell(name)],
      ...levels.map(
        ([level, domain]): Cell => [PLAIN_LEVELS.includes(level) ? level : `topology.${level}`, textCell(domain)],
      ),
      ...(sizes ?? []),
      listCell('capabilities', tree.capabilities),
      listCell('operator capabilities', root.capabilitiesBySource.get(null)),
      listCell('aggregates', aggregatesToWrite(root, fleet)),
      ['status', status],
      ['reason', reason && textCell(reason)],
    ];
    return new Map(cells.filter(([, text]) => text));
  });
  const used = new Set(['name', 'aggregates', ...rows.flatMap((row) => [...row.keys()])]);
  const headings = [...used].sort((a, b) => rankOf(a) - rankOf(b) || compareClasses(a, b));
  const lines = [headings.map(csvCell), ...rows.map((row) => headings.map((heading) => row.get(heading) ?? ''))];
  // Without the byte order mark, Excel would not read it as UTF-8.
  const text = lines.map((cells) => `${cells.join()}\r\n`).join('');
  return { text: /^[\0-\x7f]*$/.test(text) ? text : `\ufeff${text}`, withoutSizes };
}

type Cell = readonly [heading: string, text: string | undefined];

const COLUMN_ORDER = [
  'name',
  ...PLAIN_LEVELS,
  'topology',
  'cpus',
  'memory',
  'disk',
  'resource',
  'gpus',
  'gpu capabilities',
];

function rankOf(heading: string): number {
  const rank = COLUMN_ORDER.indexOf(heading.split('.')[0] as string);
  return rank < 0 ? COLUMN_ORDER.length + Number(heading === 'reason') : rank;
}

/** Undefined unless the row would be read back as this very tree. */
function sizeCellsOf(tree: TreeSettings): Cell[] | undefined {
  const { provider, inventory = {}, children = [], shared, baremetal, ttlSeconds, topology, capabilities } = tree;
  const amounts = Object.entries(inventory).filter(
    (each): each is [string, number] => typeof each[1] === 'number' && each[1] > 0,
  );
  const ofGpus = children[0]?.capabilities;
  const asRead: TreeSettings = {
    ...{ provider, topology, capabilities, shared, baremetal, ttlSeconds: ttlSeconds && Math.round(ttlSeconds) },
    inventory: Object.fromEntries(amounts),
    children: gpuChildren(provider, children.length, ofGpus),
  };
  if (changedTreeFields(tree, asRead).length > 0 || (amounts.length + children.length === 0 && !baremetal))
    return undefined;
  return [
    ...amounts.map(([name, amount]): Cell => {
      const hasFlag = flagNameOf(name) !== name && name !== 'GPU_MILLI';
      return hasFlag ? [flagNameOf(name), formatAmount(name, amount)] : [`resource.${name}`, String(amount)];
    }),
    ['gpus', children.length > 0 ? String(children.length) : undefined],
    listCell('gpu capabilities', ofGpus),
    ['pool', shared ? 'yes' : undefined],
    ['baremetal', baremetal && textCell(baremetal)],
    ['ttl seconds', ttlSeconds?.toString()],
  ];
}

function textCell(text: string): string {
  return NO_VALUE.test(text) ? `'${text}` : csvCell(text);
}

function listCell(field: SheetField, names: readonly string[] = []): Cell {
  const plain = names.join(', ');
  const isReadBack = !plain.startsWith('["') && JSON.stringify(readList(plain, field)) === JSON.stringify(names);
  return [field, textCell(isReadBack ? plain : JSON.stringify(names))];
}
