// The text of the view's rows. A row holds ledger values, or what only the whole state can tell, and never what a
// reader can derive from a few other rows. So a change of the policy or of an aggregate's rules rewrites one row.
// Only `evacuateAfterSeconds`, which agents wait for, also rewrites every host's `usage`.
// Names have no control characters and JSON has no raw ones, so tabs and line breaks separate the parts of a row.
//
//   policy, aggregates, loads   The entity's ledger value. The policy's key is `POLICY_ROW`.
//   providers                   A provider's report, condition and capabilities, one ledger value on each line.
//   memberships                 The names of a provider's aggregates, one on each line.
//   usage                       See `encodeUsageRow`.
//   workloads                   See `encodeWorkloadRow`.
//   instances                   The ledger value of an instance or a wait, unless its number is 0.
import type { PolicySettings } from '@berth/api';
import type { ProviderDemand } from '../documents/provider.ts';
import type { Entity, PolicyEntity, WorkloadEntity } from '../formats/entities.ts';
import { decodeLedgerValue } from '../formats/ledger-records.ts';
import type { Consumer } from '../model/occupants.ts';

export const POLICY_ROW = 'policy';

/** What the instances and waits on one provider add up to, and what its agent must know besides them. */
export interface ProviderUsage extends ProviderDemand {
  /** The commit at which the row was written. Every change of the host's assignments rewrites it. */
  readonly revision: number;
  /** Only a child has one. */
  readonly root?: string;
  readonly occupants: number;
  readonly starting: number;
  readonly used: ReadonlyMap<string, number>;
  readonly cleaning?: string;
  /** The claim ids of the victims that something on another host may be waiting for. */
  readonly stopping?: readonly string[];
}

export type InstanceName = readonly [workload: string, instance: number];

/** A wait goes by its first instance. */
export function numberOf(consumer: Consumer): number {
  return consumer.type === 'wait' ? (consumer.instances[0] ?? 0) : consumer.instance;
}

export function instanceRowKey(workload: string, instance: number): string {
  return `${workload}\t${instance}`;
}

/** The last lines of a `usage` row. Each instance is between two line breaks. */
export type InstanceLines = string;

export const NO_INSTANCE_LINES: InstanceLines = '\n';

/** It joins the parts, because `+` would leave a tree of strings that keeps each name in memory. */
export function withInstances(lines: InstanceLines, rowKeys: readonly string[]): InstanceLines {
  return rowKeys.length === 0 ? lines : [lines, rowKeys.join('\n'), '\n'].join('');
}

export function withoutInstance(lines: InstanceLines, rowKey: string): InstanceLines {
  const start = lines.indexOf(`\n${rowKey}\n`);
  return start < 0 ? lines : [lines.slice(0, start), lines.slice(start + 1 + rowKey.length)].join('');
}

/**
 * A line with the revision, the two counts, and each class with its amount. A line with the other fields as JSON, which
 * is empty for most hosts. Then a line with the `instanceRowKey` of each instance that is on the host or moving to it.
 */
export function encodeUsageRow(usage: ProviderUsage, instances: InstanceLines): string {
  const { root, cleaning, stopping, drain, reservedFor } = usage;
  let sums = `${usage.revision}\t${usage.occupants}\t${usage.starting}`;
  usage.used.forEach((amount, resourceClass) => {
    sums += `\t${resourceClass}\t${amount}`;
  });
  const hasOthers = (root ?? cleaning ?? stopping ?? drain ?? reservedFor) !== undefined;
  return `${sums}\n${hasOthers ? JSON.stringify({ root, cleaning, stopping, drain, reservedFor }) : ''}${instances}`;
}

export function usageIn(row: string): ProviderUsage {
  const [sums = '', others] = row.split('\n', 2);
  const [revision, occupants, starting, ...amounts] = sums.split('\t');
  const used = new Map<string, number>();
  for (let index = 0; index < amounts.length; index += 2)
    used.set(amounts[index] as string, Number(amounts[index + 1]));
  const counts = { revision: Number(revision), occupants: Number(occupants), starting: Number(starting), used };
  return others ? { ...counts, ...JSON.parse(others) } : counts;
}

export function instanceNamesIn(usageRow: string): InstanceName[] {
  const lines = usageRow.split('\n').slice(2, -1);
  return lines.map((line) => line.split('\t')).map(([workload = '', instance]) => [workload, Number(instance)]);
}

/**
 * Three lines: the workload's ledger value, that of its instance or wait number 0 if it has one, and the numbers of the
 * others. Most workloads have one instance, and so one row, while a change to one of a thousand rewrites only its own.
 */
export function encodeWorkloadRow(workload: string, first: string | undefined, others: readonly number[]): string {
  return [workload, first, others.join(' ')].join('\n');
}

export function decodeWorkloadRow(row: string): { entity: WorkloadEntity; first?: Consumer; others: number[] } {
  const [workload = '', first] = row.split('\n');
  return {
    entity: decodeLedgerValue(workload) as WorkloadEntity,
    first: entitiesIn<Consumer>(first)[0],
    others: otherNumbersIn(row),
  };
}

export function otherNumbersIn(workloadRow: string): number[] {
  const [, , others] = workloadRow.split('\n');
  return others ? others.split(' ').map(Number) : [];
}

/** For the rows that hold only ledger values. */
export function entitiesIn<Kind extends Entity>(row: string | undefined): Kind[] {
  return linesOf(row).map((line) => decodeLedgerValue(line) as Kind);
}

export function policySettingsIn(policyRow: string | undefined): PolicySettings {
  return entitiesIn<PolicyEntity>(policyRow)[0]?.policy ?? {};
}

export function linesOf(row: string | undefined): string[] {
  return row ? row.split('\n') : [];
}
