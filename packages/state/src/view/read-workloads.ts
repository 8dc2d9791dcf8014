import type { View, ViewRead } from '@berth/transport';
import type { Workload } from '../fleet/workload.ts';
import { lookUpWorkload, type Named, type NameLookup } from '../fleet/workload-names.ts';
import type { InstanceEntity, WaitEntity, WorkloadEntity } from '../formats/entities.ts';
import { qualifiedKey, workloadNameOf } from '../formats/keys.ts';
import type { Consumer } from '../model/occupants.ts';
import { type RowLookup, readTogether } from './read-together.ts';
import { decodeWorkloadRow, entitiesIn, type InstanceName, instanceRowKey, numberOf, otherNumbersIn } from './rows.ts';

const ROWS_PER_READ = 2000;

/** Gives undefined for a name that no workload has. */
export function readWorkloads(view: View, names: readonly string[]): Promise<ViewRead<Array<Workload | undefined>>> {
  return readTogether(view, (rowAt) => names.map((name) => workloadAt(name, rowAt)));
}

/** Finds what a name means for a tenant, or without one. */
export async function readWorkloadNamed(view: View, named: Named): Promise<ViewRead<NameLookup>> {
  const { workload: name, tenant } = named;
  const following =
    tenant === undefined ? (await view.list('workloads:order', name, 2)).rows : [qualifiedKey(name, tenant)];
  const keys = [name, ...following.filter((key) => workloadNameOf(key) === name)];
  const { head, rows } = await readWorkloads(view, keys);
  const qualified = new Set(keys.filter((_, index) => index > 0 && rows[index]));
  return {
    head,
    rows: lookUpWorkload(named, { workload: (key) => rows[keys.indexOf(key)], qualifiedKeysOf: () => qualified }),
  };
}

/** Divides the names, in their order, so that reading one part blocks neither Redis nor the reader for long. */
export async function partsOfWorkloads(view: View, names: readonly string[]): Promise<ViewRead<string[][]>> {
  const { head, rows } = await view.get(names.map((name) => ['workloads', name]));
  const parts: string[][] = [];
  let size = Number.POSITIVE_INFINITY;
  for (const [index, name] of names.entries()) {
    const own = 1 + otherNumbersIn(rows[index] ?? '').length;
    if (size + own > ROWS_PER_READ) {
      parts.push([]);
      size = 0;
    }
    parts.at(-1)?.push(name);
    size += own;
  }
  return { head, rows: parts };
}

/** Looks up only these instances, each with its workload's entity. It leaves out those that are not placed. */
export function instancesAt(
  names: readonly InstanceName[],
  rowAt: RowLookup,
): Array<readonly [InstanceEntity, WorkloadEntity]> {
  const workloads = new Map<string, ReturnType<typeof decodeWorkloadRow>>();
  return names.flatMap(([name, number]) => {
    const row = rowAt('workloads', name);
    const other = number === 0 ? undefined : consumerAt(name, number, rowAt);
    if (row === undefined) return [];
    const workload = workloads.get(name) ?? decodeWorkloadRow(row);
    workloads.set(name, workload);
    const instance = number === 0 ? workload.first : other;
    return instance?.type === 'instance' ? [[instance, workload.entity] as const] : [];
  });
}

export function workloadAt(name: string, rowAt: RowLookup): Workload | undefined {
  const row = rowAt('workloads', name);
  if (row === undefined) return undefined;
  const { entity, first, others } = decodeWorkloadRow(row);
  const instances = new Map<number, InstanceEntity>();
  const waits = new Map<number, WaitEntity>();
  for (const consumer of [first, ...others.map((number) => consumerAt(name, number, rowAt))]) {
    if (consumer?.type === 'instance') instances.set(consumer.instance, consumer);
    else if (consumer) waits.set(numberOf(consumer), consumer);
  }
  return { entity, instances, waits };
}

function consumerAt(workload: string, number: number, rowAt: RowLookup): Consumer | undefined {
  return entitiesIn<Consumer>(rowAt('instances', instanceRowKey(workload, number)))[0];
}
