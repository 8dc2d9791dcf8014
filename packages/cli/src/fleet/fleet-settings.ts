// The form in which the files' settings and the cell's are compared and exported. Defaults are left out of it, so
// settings that mean the same are equal.
import {
  canonicalJson,
  DEFAULT_POLICY,
  type InventoryRecord,
  isObject,
  type ProviderNode,
  type ReportOf,
} from '@berth/api';
import { groupBy, sortedSet } from '@berth/base';
import { AGENT_SOURCE, type Fleet, type Provider, type ProviderEntity } from '@berth/state';

export interface NodeSettings {
  readonly provider: string;
  readonly inventory?: Readonly<Record<string, number | InventoryRecord>>;
  readonly capabilities?: string[];
  readonly children?: NodeSettings[];
}

export type TreeSettings = NodeSettings &
  Pick<
    ReportOf<'provider.inventory'>,
    'topology' | 'ttlSeconds' | 'available' | 'shared' | 'baremetal' | 'needsCleaning' | 'unreachablePools'
  >;

type Root = Omit<ProviderEntity, 'type'>;
type CapabilitiesOf = (node: ProviderNode) => readonly string[] | undefined;

export function treeSettingsOf(root: Root, capabilitiesOf: CapabilitiesOf): TreeSettings {
  const { children, ...node } = nodeSettingsOf(root, capabilitiesOf);
  return withoutEmpty({
    ...node,
    topology: root.topology,
    shared: root.shared || undefined,
    baremetal: root.baremetal,
    needsCleaning: root.needsCleaning || undefined,
    ttlSeconds: root.ttlSeconds,
    available: root.available === false ? false : undefined,
    unreachablePools: sortedSet(root.unreachablePools),
    children,
  });
}

export function presentTreeOf(name: string, fleet: Fleet): TreeSettings | undefined {
  const report = fleet.provider(name)?.report;
  return (
    report && treeSettingsOf(report, ({ provider }) => fleet.provider(provider)?.capabilitiesBySource.get(AGENT_SOURCE))
  );
}

function nodeSettingsOf(node: ProviderNode, capabilitiesOf: CapabilitiesOf): NodeSettings {
  const records = Object.entries(node.inventory ?? {}).map(([resourceClass, record]) => {
    const given = withoutEmpty({ ...record, reserved: record.reserved || undefined });
    return [resourceClass, Object.keys(given).length > 1 ? given : record.total];
  });
  return withoutEmpty({
    provider: node.provider,
    inventory: Object.fromEntries(records),
    capabilities: sortedSet(capabilitiesOf(node)),
    children: node.children?.map((child) => nodeSettingsOf(child, capabilitiesOf)),
  });
}

/** By name, including those that have not reported. */
export function providersWithRecords(fleet: Fleet): Provider[] {
  const names = [...fleet.providerEntities()].flatMap((entity) => ('provider' in entity ? entity.provider : []));
  return sortedSet(names).flatMap((name) => fleet.provider(name) ?? []);
}

/** An empty table of weights or ratios is its default. */
export function policySettingsOf({ settings }: Fleet): object {
  const isSet = ([key, value]: [string, unknown]): boolean => !(key in DEFAULT_POLICY) || canonicalJson(value) !== '{}';
  return Object.fromEntries(Object.entries(settings).filter(isSet));
}

export function nodesOf(node: NodeSettings): NodeSettings[] {
  return [node, ...(node.children ?? []).flatMap(nodesOf)];
}

export function withoutEmpty<Fields extends object>(fields: Fields): Fields {
  const isEmpty = (value: unknown): boolean =>
    value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) as Fields;
}

/** A value that is absent is the default. */
export interface FieldChange {
  readonly path: readonly string[];
  readonly from?: unknown;
  readonly to?: unknown;
}

/** Compares objects key by key, and anything else as a whole. */
export function changedFields(from: unknown, to: unknown, path: readonly string[] = []): FieldChange[] {
  if (!isObject(from ?? {}) || !isObject(to ?? {}))
    return canonicalJson(from ?? null) === canonicalJson(to ?? null) ? [] : [{ path, from, to: to ?? undefined }];
  const [before, after] = [new Map(Object.entries(from ?? {})), new Map(Object.entries(to ?? {}))];
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((key) =>
    changedFields(before.get(key), after.get(key), [...path, key]),
  );
}

export function changedTreeFields(from: TreeSettings | undefined, to: TreeSettings): FieldChange[] {
  const comparable = ({ children = [], ...node }: NodeSettings): object => ({
    ...node,
    provider: undefined,
    // A child that has nothing must still show.
    children: Object.fromEntries(
      children.map((each) => [each.provider, Object.keys(each).length === 1 || comparable(each)]),
    ),
  });
  return changedFields(from && comparable(from), comparable(to));
}

/** The merge patch that makes these changes. */
export function patchOf(fields: readonly FieldChange[]): Record<string, unknown> {
  const groups = groupBy(fields, ({ path }) => path[0] as string);
  const entries = Array.from(groups, ([key, inner]) => {
    const whole = inner.find(({ path }) => path.length === 1);
    return [key, whole ? (whole.to ?? null) : patchOf(inner.map((each) => ({ ...each, path: each.path.slice(1) })))];
  });
  return Object.fromEntries(entries);
}
