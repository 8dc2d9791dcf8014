// The two ways to bring the view up to date without the changes of each step: render all rows, or the stale ones.
import { encodeLedgerValue, type Fleet, type FleetEntity, parseEntityKey, providerNamesIn } from '@berth/state';
import { entitiesIn, numberOf, POLICY_ROW, partsOfWorkloads, policySettingsIn, readWorkloads } from '@berth/state/view';
import type { View, ViewRow } from '@berth/transport';
import { addProvidersOf, hostsAffectedByPolicy, type ProviderRows } from './provider-rows.ts';
import { addListedWorkload, addWorkloadRows, consumersOf, instanceRow } from './workload-rows.ts';

const NAMES_PER_READ = 200;

export interface RefillSource {
  readonly fleet: Fleet;
  readonly providerRows: ProviderRows;
  /** The sequence of the last step that the state includes. */
  sequence(): number;
}

/**
 * Yields rows, a few at a time. Steps may change the state between two yields, so each group shows the state of its own
 * moment, and must be written in order with those steps' rows.
 */
export type Refill = Iterator<readonly ViewRow[]>;

export function* everyRow(source: RefillSource): Refill {
  const { fleet, providerRows } = source;
  yield [policyRow(fleet)];
  for (const name of [...fleet.aggregates.keys()]) yield [aggregateRow(name, fleet)];
  for (const root of [...fleet.hosts.keys(), ...fleet.pools.keys()])
    yield treeOf(root, fleet).flatMap((name) => providerRows.all(name, source.sequence()));
  for (const workload of fleet.encodedWorkloads()) {
    const rows: ViewRow[] = [];
    addWorkloadRows(workload, rows);
    yield rows;
  }
}

/**
 * The rows that depend on these ledger keys. The view must still be as it was before they changed, because only its old
 * rows tell which providers an instance has left, and which children a host has lost.
 */
export async function staleRows(keys: Iterable<string>, view: View, source: RefillSource): Promise<Refill> {
  const stale: StaleNames = { aggregates: new Set(), providers: new Set(), workloads: new Map() };
  const roots: string[] = [];
  for (const key of keys) {
    const id = parseEntityKey(key);
    if ('workload' in id) stale.workloads.set(id.workload, undefined);
    else if ('provider' in id) stale.providers.add(id.provider);
    else if ('aggregate' in id) stale.aggregates.add(id.aggregate);
    if (id.type === 'provider') roots.push(id.provider);
  }
  const [formerPolicy] = (await view.get([['policy', POLICY_ROW]])).rows;
  for (const host of hostsAffectedByPolicy(policySettingsIn(formerPolicy), source.fleet)) stale.providers.add(host);
  for (const names of inParts(roots)) {
    const { rows } = await view.get(names.map((name) => ['providers', name]));
    for (const entity of rows.flatMap((row) => entitiesIn<FleetEntity>(row)))
      if (entity.type === 'provider') for (const name of providerNamesIn(entity)) stale.providers.add(name);
  }
  const parts: string[][] = [];
  for (const names of inParts([...stale.workloads.keys()])) parts.push(...(await partsOfWorkloads(view, names)).rows);
  for (const names of parts) {
    for (const workload of (await readWorkloads(view, names)).rows) {
      if (!workload) continue;
      const consumers = consumersOf(workload);
      for (const consumer of consumers) addProvidersOf(consumer, stale.providers);
      const others = consumers.map(numberOf).filter((number) => number > 0);
      if (others.length > 0) stale.workloads.set(workload.entity.workload, others);
    }
  }
  return rowsNamed(stale, source);
}

interface StaleNames {
  readonly aggregates: Set<string>;
  readonly providers: Set<string>;
  /** With the numbers of the `instances` rows that the view has for each. */
  readonly workloads: Map<string, readonly number[] | undefined>;
}

function* rowsNamed({ aggregates, providers, workloads }: StaleNames, source: RefillSource): Refill {
  const { fleet, providerRows } = source;
  yield [policyRow(fleet)];
  for (const name of aggregates) yield [aggregateRow(name, fleet)];
  for (const [name, formerNumbers = []] of workloads) {
    const rows = formerNumbers.map((number) => instanceRow(name, number, null));
    const [workload, encoded] = [fleet.workload(name), fleet.encodedWorkload(name)];
    if (encoded) addWorkloadRows(encoded, rows);
    else addListedWorkload(name, null, rows);
    for (const consumer of workload ? consumersOf(workload) : []) addProvidersOf(consumer, providers);
    yield rows;
  }
  for (const name of fleet.drains) providers.add(name);
  for (const name of providers) {
    if (fleet.provider(name)?.report) for (const child of treeOf(name, fleet)) providers.add(child);
    yield providerRows.all(name, source.sequence());
  }
}

function treeOf(root: string, fleet: Fleet): string[] {
  return providerNamesIn(fleet.provider(root)?.report);
}

function policyRow({ settings }: Fleet): ViewRow {
  return { table: 'policy', key: POLICY_ROW, value: encodeLedgerValue({ type: 'policy', policy: settings }) };
}

function aggregateRow(key: string, { aggregates }: Fleet): ViewRow {
  const entity = aggregates.get(key)?.entity;
  return { table: 'aggregates', key, value: entity ? encodeLedgerValue(entity) : null };
}

function* inParts(names: readonly string[]): Generator<string[]> {
  for (let first = 0; first < names.length; first += NAMES_PER_READ) yield names.slice(first, first + NAMES_PER_READ);
}
